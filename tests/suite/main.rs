//! One binary for all of these, since linking is most of what a test binary costs.

mod command;
mod generator;
mod layers;
mod runtime;
mod stored;
