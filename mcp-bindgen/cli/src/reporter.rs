//! What an operation has to say before it ends.

use crate::render::Note;

/// Receives [`Event`]s as they happen.
pub trait Reporter: Send + Sync {
    fn report(&self, event: Event<'_>);

    /// Whether someone watches this process's stderr. Cargo then draws its progress there, and
    /// rustc's messages have colours.
    fn is_terminal(&self) -> bool {
        false
    }
}

pub enum Event<'a> {
    Note(Note),
    /// A server is being started and listed.
    ListingStarted {
        server: &'a str,
    },
    /// `tools` is `None` if it failed.
    ListingEnded {
        server: &'a str,
        tools: Option<usize>,
    },
    AllListingsEnded,
    /// The login waits for the user to open this page.
    LoginUrl(&'a str),
    /// What Cargo wrote to its stderr, unless that was the terminal.
    CargoOutput(&'a str),
}
