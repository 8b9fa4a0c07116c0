//! The blocks of a reply, as a model can take them.

use std::fmt;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use crate::{Binary, Content};

/// A piece of a rendered reply. It displays as its text, or as a line that names it.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Part {
    /// Text.
    Text(String),
    /// A picture.
    Image {
        /// Its media type, such as `image/png`.
        mime_type: String,
        /// Its bytes, in standard base64 with padding.
        base64: String,
    },
}

impl fmt::Display for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) => f.write_str(text),
            Self::Image { mime_type, base64 } => {
                f.write_str(&binary_line("image", Some(mime_type), base64))
            }
        }
    }
}

/// An image as such, and any other block as text.
pub fn parts(block: Content) -> Vec<Part> {
    let (image, source) = match &block {
        Content::Image(binary) => (image(binary), None),
        Content::Resource(it) => (it.blob.as_ref().and_then(image), Some(&it.uri)),
        _ => (None, None),
    };
    match (image, source) {
        (Some(image), Some(uri)) => vec![Part::Text(format!("[resource {uri}]")), image],
        (Some(image), None) => vec![image],
        (None, _) => vec![Part::Text(describe(block))],
    }
}

/// `None` unless it is well formed: a provider refuses a whole request for one bad image.
fn image(binary: &Binary) -> Option<Part> {
    let mime_type = binary.mime_type.as_ref()?.split(';').next()?.trim().to_ascii_lowercase();
    let is_token = |c: char| c.is_ascii_alphanumeric() || "+-._".contains(c);
    mime_type.strip_prefix("image/").filter(|it| !it.is_empty() && it.chars().all(is_token))?;
    let bytes = binary.bytes().ok().filter(|bytes| !bytes.is_empty())?;
    Some(Part::Image { mime_type, base64: BASE64_STANDARD.encode(bytes) })
}

/// A block's text, or a line that names it.
pub fn describe(block: Content) -> String {
    let binary = |what: &str, it: &Binary| binary_line(what, it.mime_type.as_deref(), &it.base64);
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

fn binary_line(what: &str, mime_type: Option<&str>, base64: &str) -> String {
    let bytes = base64.trim_end_matches('=').len() * 3 / 4;
    format!("[{what}: {}, {bytes} bytes]", mime_type.unwrap_or("unknown type"))
}
