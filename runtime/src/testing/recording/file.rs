//! The format: JSON Lines, with a header and then an entry for each request.

use std::hash::{BuildHasher, RandomState};
use std::io;
use std::path::Path;

use mcp_bindgen_schema::text;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::Request;

const VERSION: u64 = 2;

pub struct Recording {
    /// Version 1 has no salt, and no checks.
    pub salt: Option<Salt>,
    pub entries: Vec<Entry>,
}

#[derive(Serialize, Deserialize)]
pub struct Header {
    version: u64,
    salt: Option<Salt>,
}

impl Header {
    pub fn new(salt: Salt) -> Self {
        Self { version: VERSION, salt: Some(salt) }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Entry {
    pub method: String,
    /// With the tool's name and its arguments.
    pub params: Box<RawValue>,
    /// One for each placeholder in `params`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub checks: Vec<Check>,
    /// Which placeholders hid a number. A check that covered the type would give away 16 bits more.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub numbers: Vec<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub result: Option<Box<RawValue>>,
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub error: Value,
}

/// Tells a secret from another value. One guess in 65,536 passes, so it can't confirm a password.
///
/// It covers the secret alone. If it covered the call, each call would give away 16 bits more.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Check(u16);

/// Keeps a secret's checks in two files from being compared.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Salt(u32);

impl Salt {
    pub fn random() -> Self {
        Self(RandomState::new().hash_one(()) as u32)
    }

    /// FNV-1a, folded. The standard library's hashes may change from one release to the next.
    pub fn check(self, secret: &str) -> Check {
        const OFFSET_BASIS: u64 = 0xcbf2_9ce4_8422_2325;
        const PRIME: u64 = 0x100_0000_01b3;
        let salt = self.0.to_le_bytes();
        let bytes = salt.into_iter().chain(secret.bytes()).chain(salt);
        let hash = bytes.fold(OFFSET_BASIS, |hash, b| (hash ^ u64::from(b)).wrapping_mul(PRIME));
        Check((hash ^ hash >> 16 ^ hash >> 32 ^ hash >> 48) as u16)
    }
}

pub fn read(path: &Path) -> io::Result<Recording> {
    let invalid = |problem: String| io::Error::new(io::ErrorKind::InvalidData, problem);
    let source = text::read(path)?;
    let mut lines = source.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty());
    let header: Value =
        lines.next().and_then(|(line, _)| serde_json::from_str(line).ok()).unwrap_or_default();
    let salt = match (header["version"].as_u64(), Salt::deserialize(&header["salt"])) {
        (Some(1), _) => None,
        (Some(VERSION), Ok(salt)) => Some(salt),
        (Some(newer), _) if newer > VERSION => {
            return Err(invalid(format!("format {newer} needs a newer mcp-bindgen")));
        }
        _ => return Err(invalid("it is not a recording; make one with `record`".into())),
    };
    let entry = |(line, number)| {
        serde_json::from_str(line).map_err(|error| invalid(format!("line {number}: {error}")))
    };
    Ok(Recording { salt, entries: lines.map(entry).collect::<Result<_, _>>()? })
}

/// The JSON of all of a request's parameters, with its arguments as they are sent.
pub fn params(request: &Request) -> String {
    let named = request.params().to_string();
    let Some(arguments) = &request.arguments else { return named };
    match named.strip_prefix('{').filter(|members| *members != "}") {
        Some(members) => format!(r#"{{"arguments":{arguments},{members}"#),
        None => format!(r#"{{"arguments":{arguments}}}"#),
    }
}
