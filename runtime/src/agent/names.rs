//! Tool names that every model provider accepts.

const MAX_LENGTH: usize = 64;
/// An underscore and eight hexadecimal digits.
const HASH_LENGTH: usize = 9;

/// The names of one server's tools.
pub struct Namespace {
    server: String,
    /// What a name without a hash starts with, unless the server's own name rules those out.
    plain_prefix: Option<String>,
    hashed_prefix: String,
}

impl Namespace {
    pub fn new(server: &str) -> Self {
        let is_plain =
            server.chars().all(is_safe) && !server.contains("__") && !server.ends_with('_');
        Self {
            server: server.to_owned(),
            plain_prefix: is_plain.then(|| format!("mcp__{server}__")),
            hashed_prefix: format!("mcp__{}__", clean(server, 20)),
        }
    }

    /// `mcp__<server>__<tool>`, which depends on no other tool. Where that would be too long,
    /// unsafe or ambiguous, it ends in a hash of the real names.
    pub fn name(&self, tool: &str) -> String {
        if let Some(prefix) = &self.plain_prefix
            && prefix.len() + tool.len() <= MAX_LENGTH
            && tool.chars().all(is_safe)
        {
            return format!("{prefix}{tool}");
        }

        // FNV-1a: std's hashers may change between releases, and names end up in saved
        // conversations.
        let bytes = self.server.bytes().chain([0xff]).chain(tool.bytes());
        let hash = bytes
            .fold(0x811c_9dc5_u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193));
        let readable = clean(&format!("{}{tool}", self.hashed_prefix), MAX_LENGTH - HASH_LENGTH);
        format!("{readable}_{hash:08x}")
    }

    /// Whether a tool of this server could have `name`. Only a name that ends in a hash can fit
    /// two servers.
    pub fn may_hold(&self, name: &str) -> bool {
        self.plain_prefix.as_ref().is_some_and(|prefix| name.starts_with(prefix))
            || self.hashed_tool(name).is_some()
    }

    /// Whether the hash in `name` shows that it was made here. It can't where the tool's own name
    /// was shortened or changed.
    pub fn hash_matches(&self, name: &str) -> bool {
        self.hashed_tool(name).is_some_and(|tool| self.name(tool) == name)
    }

    /// What lies between the prefix and the hash.
    fn hashed_tool<'a>(&self, name: &'a str) -> Option<&'a str> {
        let (tool, hash) = name.strip_prefix(&self.hashed_prefix)?.rsplit_once('_')?;
        let is_hash = hash.len() == HASH_LENGTH - 1 && hash.bytes().all(|b| b.is_ascii_hexdigit());
        is_hash.then_some(tool)
    }
}

fn is_safe(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '-')
}

fn clean(text: &str, most: usize) -> String {
    text.chars().map(|c| if is_safe(c) { c } else { '_' }).take(most).collect()
}
