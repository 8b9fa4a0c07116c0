//! Notices when reusing a connection costs more than opening one.
//!
//! A server that leaves Nagle's algorithm on holds the rest of a reply until its head has been
//! acknowledged, which on a used connection the system delays by 40 ms. A new connection
//! acknowledges at once, and reqwest gives no way to ask that of an old one.

use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

/// A pause of this length within a reply looks like a delayed acknowledgement.
const STALL: Range<Duration> = Duration::from_millis(35)..Duration::from_millis(80);
/// A server that starts to answer within this is near enough for a new connection to be cheap.
const NEAR: Duration = Duration::from_millis(10);
/// Two stalls within this are a pattern. Replies on fresh connections may come between them.
const WINDOW: Duration = Duration::from_secs(1);
/// How long to go without reuse before trying it again, since the pauses may have been the tool's.
const RESPITE: Duration = Duration::from_secs(30);

#[derive(Clone, Default)]
pub struct Stalls(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    last_stall: Option<Instant>,
    /// When two replies last stalled within the window.
    confirmed: Option<Instant>,
}

/// Times the pieces of one reply.
pub struct Watch {
    stalls: Stalls,
    /// Only a near server's replies count, and each once.
    counts: bool,
    last_piece: Instant,
}

impl Stalls {
    pub fn forbid_reuse(&self) -> bool {
        self.0.lock().confirmed.is_some_and(|at| at.elapsed() < RESPITE)
    }

    /// For the reply, whose head has just come, to a request made at `sent`.
    pub fn watch(&self, sent: Instant) -> Watch {
        let now = Instant::now();
        Watch { stalls: self.clone(), counts: now - sent < NEAR, last_piece: now }
    }
}

impl Watch {
    pub fn saw_piece(&mut self) {
        let before = std::mem::replace(&mut self.last_piece, Instant::now());
        let now = self.last_piece;
        if self.counts && STALL.contains(&(now - before)) {
            self.counts = false;
            let mut state = self.stalls.0.lock();
            if state.last_stall.replace(now).is_some_and(|last| now - last < WINDOW) {
                state.confirmed = Some(now);
            }
        }
    }
}
