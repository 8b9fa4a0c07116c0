//! Spreads work over the cores. Never call it from the macro: tokens there belong to one thread.

use std::{panic, thread};

/// Below this, starting a thread costs more than it saves.
const MIN_SHARE: usize = 16;

/// `work` on each of `items`, in their order.
pub fn map<T: Sync, U: Send>(items: &[T], work: impl Fn(&T) -> U + Sync) -> Vec<U> {
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let mut shares = items.chunks(items.len().div_ceil(cores).max(MIN_SHARE));
    let own = shares.next().unwrap_or_default();
    let do_share = |share: &[T]| share.iter().map(&work).collect::<Vec<U>>();
    thread::scope(|scope| {
        let others: Vec<_> = shares.map(|share| scope.spawn(|| do_share(share))).collect();
        let mut results = do_share(own);
        for other in others {
            results.extend(other.join().unwrap_or_else(|cause| panic::resume_unwind(cause)));
        }
        results
    })
}
