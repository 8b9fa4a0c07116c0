//! Tells a server that has hung from one with a slow tool.
//!
//! Ending a server loses its state, and a time-out shows only that one caller was in a hurry. So it
//! is ended only once it has said nothing at all, even to a ping, for as long as any call may take.

use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::json;
use tokio::time::Instant;
use tokio_util::task::AbortOnDropHandle;

use super::clock::Limits;
use super::rpc::Rpc;
use crate::{Error, ErrorKind, Request, ServerConfig};

#[derive(Default)]
pub struct Liveness(Mutex<Option<Silence>>);

struct Silence {
    /// How many messages had come when it began.
    heard: u64,
    since: Instant,
    timeouts: u32,
    _ping: AbortOnDropHandle<()>,
}

impl Liveness {
    /// Notes that the request `id` timed out.
    pub fn timed_out(&self, rpc: &Arc<Rpc>, id: u64, config: &ServerConfig) {
        let limit = Limits::new(None, None, config).total.max(config.circuit_breaker.cooldown());
        let mut silence = self.0.lock();
        silence.take_if(|silence| silence.heard != rpc.inbox.heard());
        let silence = silence.get_or_insert_with(|| {
            let heard = rpc.inbox.heard();
            // Any answer will do, and that there is no such method is one.
            let ping = Arc::clone(rpc).ask(Request::read("ping", "", json!({})), limit);
            let ping = AbortOnDropHandle::new(rpc.background.spawn(async { drop(ping.await) }));
            Silence { heard, since: Instant::now(), timeouts: 0, _ping: ping }
        });
        silence.timeouts += 1;

        let is_older =
            |(other, request): &(u64, Arc<Request>)| *other < id && request.tool().is_some();
        if silence.timeouts >= config.circuit_breaker.failures()
            && silence.since.elapsed() >= limit
            // The server may be busy with the call of someone more patient.
            && !rpc.inbox.waiting().iter().any(is_older)
        {
            let message = format!("the server answered nothing for {limit:?}, not even a ping");
            rpc.inbox.close(Error::not_sent(ErrorKind::Disconnected, message));
        }
    }
}
