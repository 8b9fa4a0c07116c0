//! Replies as text for a model.

use std::collections::VecDeque;
use std::sync::Arc;

use mcp_bindgen_schema::text;
use parking_lot::Mutex;
use serde_json::Value;

use crate::{Binary, Content, Error, Reply};

/// Turns replies into text of a bounded size, and keeps the whole of what it had to cut.
#[derive(Debug)]
pub struct Renderer {
    max_bytes: usize,
    max_stored: usize,
    max_stored_bytes: usize,
    store: Mutex<Store>,
}

#[derive(Debug, Default)]
struct Store {
    /// The least recently used comes first.
    outputs: VecDeque<(String, Arc<str>)>,
    issued: u64,
}

impl Default for Renderer {
    fn default() -> Self {
        Self {
            max_bytes: 20_000,
            max_stored: 64,
            max_stored_bytes: 64 << 20,
            store: Mutex::default(),
        }
    }
}

impl Renderer {
    /// Shows up to 20,000 bytes of a reply, and stores up to 64 outputs or 64 MiB.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets how much of a reply is shown. The note about a cut comes on top.
    #[must_use]
    pub fn max_bytes(self, max_bytes: usize) -> Self {
        Self { max_bytes, ..self }
    }

    /// Sets the store's bounds. The newest output is kept whatever they are.
    #[must_use]
    pub fn store(self, count: usize, bytes: usize) -> Self {
        Self { max_stored: count, max_stored_bytes: bytes, ..self }
    }

    /// The structured content and the text, a line for each other block, and the server's own
    /// `_meta`. Text that only repeats the structured content is left out.
    pub fn reply<T>(&self, reply: &Reply<T>) -> String {
        let structured = reply.structured();
        let repeats = |text: &str| {
            let Some(structured) = &structured else { return false };
            let parsed = serde_json::from_str(text).unwrap_or_else(|_| Value::from(text));
            let lone = structured.as_object().filter(|members| members.len() == 1);
            *structured == parsed
                || lone.is_some_and(|l| l.values().any(|v| *v == parsed || v == text))
        };
        let blocks = reply.content().into_iter();
        let blocks = blocks.filter(|block| !matches!(block, Content::Text(text) if repeats(text)));
        let mut meta = reply.meta();
        meta.retain(|key, _| !is_reserved(key));
        let meta = (!meta.is_empty()).then(|| format!("_meta: {}", Value::Object(meta)));

        let parts = structured.iter().map(Value::to_string).chain(blocks.map(describe)).chain(meta);
        self.fit(parts.collect::<Vec<_>>().join("\n"))
    }

    /// What went wrong and whether the tool ran, for a model to act on.
    pub fn error(&self, error: &Error) -> String {
        self.fit(error.to_string())
    }

    /// The whole of an output that was cut, by the id in its note, unless it has been evicted.
    pub fn full_output(&self, id: &str) -> Option<Arc<str>> {
        let outputs = &mut self.store.lock().outputs;
        let used = outputs.remove(outputs.iter().position(|(known, _)| known == id)?)?;
        let output = Arc::clone(&used.1);
        outputs.push_back(used);
        Some(output)
    }

    fn fit(&self, mut whole: String) -> String {
        whole.retain(|c| !text::is_tag(c));
        if whole.len() <= self.max_bytes {
            return whole;
        }
        let head = &whole[..whole.floor_char_boundary(self.max_bytes / 2)];
        let tail = &whole[whole.ceil_char_boundary(whole.len() - self.max_bytes / 2)..];
        let cut = whole.len() - head.len() - tail.len();
        let id = self.keep(&whole);
        format!(
            "{head}\n[{cut} of {} bytes cut; the whole output has the id {id}]\n{tail}",
            whole.len()
        )
    }

    fn keep(&self, output: &str) -> String {
        let Store { outputs, issued } = &mut *self.store.lock();
        *issued += 1;
        let id = format!("output-{issued}");
        outputs.push_back((id.clone(), output.into()));
        let mut bytes: usize = outputs.iter().map(|(_, output)| output.len()).sum();
        while outputs.len() > 1
            && (outputs.len() > self.max_stored || bytes > self.max_stored_bytes)
        {
            bytes -= outputs.pop_front().map_or(0, |(_, evicted)| evicted.len());
        }
        id
    }
}

fn describe(block: Content) -> String {
    let binary = |what: &str, binary: &Binary| {
        let kind = binary.mime_type.as_deref().unwrap_or("unknown type");
        let bytes = binary.base64.trim_end_matches('=').len() * 3 / 4;
        format!("[{what}: {kind}, {bytes} bytes]")
    };
    match block {
        Content::Text(text) => text,
        Content::Image(image) => binary("image", &image),
        Content::Audio(audio) => binary("audio", &audio),
        Content::Link(link) => format!("[resource link: {}]", link.uri),
        Content::Resource(resource) => match &resource.blob {
            Some(blob) => binary(&format!("resource {}", resource.uri), blob),
            None => format!("[resource {}]\n{}", resource.uri, resource.text.unwrap_or_default()),
        },
        Content::Other(other) => format!("[block of type {}]", other["type"]),
    }
}

/// Keys such as `io.modelcontextprotocol/serverInfo` belong to the protocol.
fn is_reserved(key: &str) -> bool {
    match key.split_once('/') {
        Some((prefix, _)) => {
            prefix.split('.').any(|label| matches!(label, "modelcontextprotocol" | "mcp"))
        }
        None => matches!(key, "progressToken" | "traceparent" | "tracestate" | "baggage"),
    }
}
