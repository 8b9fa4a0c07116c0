//! An HTTP server that crashes, forgets its sessions, and spoils replies to calls that it has run.

use std::net::SocketAddr;
use std::sync::{Arc, Mutex};

use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::serve::ListenerExt;
use axum::{Json, Router};
use fastrand::Rng;
use mcp_bindgen_runtime::{Value, json};
use mcp_bindgen_tests::http::events;
use mcp_bindgen_tests::mock;
use tokio::net::TcpSocket;
use tokio::runtime::{Builder, Runtime};

pub struct Flaky {
    /// Bound and not listening, so that the port stays this server's while it is down.
    port: TcpSocket,
    /// Dropping it cuts every connection.
    serving: Mutex<Option<Runtime>>,
    state: Arc<Mutex<State>>,
}

struct State {
    random: Rng,
    session: u64,
    ran: Vec<u64>,
}

fn bound(address: SocketAddr) -> TcpSocket {
    let socket = TcpSocket::new_v4().unwrap();
    socket.set_reuseport(true).and_then(|()| socket.bind(address)).unwrap();
    socket
}

impl Flaky {
    pub fn start(seed: u64) -> Self {
        let state = State { random: Rng::with_seed(seed), session: 0, ran: Vec::new() };
        let port = bound("127.0.0.1:0".parse().unwrap());
        let flaky = Self { port, serving: Mutex::default(), state: Arc::new(Mutex::new(state)) };
        super::Server::recover(&flaky);
        flaky
    }
}

impl super::Server for Flaky {
    fn entry(&self) -> Value {
        json!({ "url": format!("http://{}/", self.port.local_addr().unwrap()) })
    }

    fn fail(&self, down: bool) {
        self.state.lock().unwrap().session += 1;
        self.serving.lock().unwrap().take_if(|_| down);
    }

    fn recover(&self) {
        let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let state = Arc::clone(&self.state);
        let answer =
            async move |headers, Json(message)| state.lock().unwrap().answer(&headers, &message);
        let socket = bound(self.port.local_addr().unwrap());
        let listener = runtime.block_on(async { socket.listen(1024) }).unwrap();
        let listener = listener.tap_io(|stream| _ = stream.set_nodelay(true));
        let app = Router::new().route("/", axum::routing::post(answer));
        runtime.spawn(axum::serve(listener, app).into_future());
        *self.serving.lock().unwrap() = Some(runtime);
    }

    fn finish(self) -> Vec<u64> {
        self.serving.lock().unwrap().take();
        std::mem::take(&mut self.state.lock().unwrap().ran)
    }
}

impl State {
    fn answer(&mut self, headers: &HeaderMap, message: &Value) -> Response {
        let (id, session) = (&message["id"], self.session.to_string());
        let reply = |result| json!({ "jsonrpc": "2.0", "id": id, "result": result });
        let error = |id| {
            let error = json!({ "code": -32000, "message": "the session is not initialized" });
            Json(json!({ "jsonrpc": "2.0", "id": id, "error": error }))
        };
        if message["method"] == "initialize" {
            return ([("mcp-session-id", session)], Json(reply(mock::initialized())))
                .into_response();
        }
        if headers.get("mcp-session-id").is_none_or(|sent| *sent != session) {
            // As the specification has it, and as the TypeScript SDK does.
            let status = self.random.choice([StatusCode::NOT_FOUND, StatusCode::BAD_REQUEST]);
            return (status.unwrap(), error(Value::Null)).into_response();
        }
        let arguments = &message["params"]["arguments"];
        let Some(call) = arguments["id"].as_u64() else {
            return Json(reply(json!({}))).into_response();
        };

        self.ran.push(call);
        let reply = reply(json!({ "structuredContent": arguments }));
        match self.random.u32(..400) {
            0 => (StatusCode::BAD_REQUEST, error(id.clone())).into_response(),
            1 => (StatusCode::NOT_FOUND, error(id.to_string().into())).into_response(),
            2 => (StatusCode::UNAUTHORIZED, error(id.clone())).into_response(),
            3 => (StatusCode::BAD_REQUEST, error(Value::Null)).into_response(),
            4 => (StatusCode::SERVICE_UNAVAILABLE, [("retry-after", "0")]).into_response(),
            5 => (StatusCode::BAD_GATEWAY, "no session").into_response(),
            6 => events(&[]),
            7..200 => events(&[reply]),
            _ => Json(reply).into_response(),
        }
    }
}
