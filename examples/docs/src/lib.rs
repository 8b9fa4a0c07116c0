//! Makes doctests of the code in the README and the manual.

#![cfg(doctest)]

#[doc = include_str!("../../../README.md")]
mod readme {}
#[doc = include_str!("../../../docs/agents.md")]
mod agents {}
#[doc = include_str!("../../../docs/calls.md")]
mod calls {}
#[doc = include_str!("../../../docs/drift.md")]
mod drift {}
#[doc = include_str!("../../../docs/extending.md")]
mod extending {}
#[doc = include_str!("../../../docs/front-ends.md")]
mod front_ends {}
#[doc = include_str!("../../../docs/services.md")]
mod services {}
#[doc = include_str!("../../../docs/types.md")]
mod types {}
