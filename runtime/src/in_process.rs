//! An rmcp server in this process.

use rmcp::{RoleServer, Service, ServiceExt};

use crate::{Client, Typed};

const PIPE_BYTES: usize = 256 << 10;

impl Client {
    /// A client of the rmcp server that `make` gives, with a connection of its own.
    ///
    /// The server runs on the client's background thread, so its tools must not block. To run one
    /// on your own runtime, spawn it there in [`Client::with_stream`].
    #[must_use]
    pub fn with_server<S: Service<RoleServer>>(
        &self,
        make: impl Fn() -> S + Send + Sync + 'static,
    ) -> Self {
        self.with_stream(move || {
            let ((ours, theirs), server) = (tokio::io::duplex(PIPE_BYTES), make());
            // If it fails to start, the stream ends, and the client says that.
            tokio::spawn(async { server.serve(theirs).await.ok()?.waiting().await.ok() });
            async { Ok(ours) }
        })
    }
}

impl<B: From<Client>> Typed<B> {
    forward! {
        with_server[S: Service<RoleServer>](make: impl Fn() -> S + Send + Sync + 'static);
    }
}
