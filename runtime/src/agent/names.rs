//! Tool names that every model provider accepts.

const MAX_LENGTH: usize = 64;

/// `mcp__<server>__<tool>`, which depends on no other tool. Where that would be too long, unsafe
/// or ambiguous, it ends in a hash of the real names.
pub fn for_model(server: &str, tool: &str) -> String {
    let plain = format!("mcp__{server}__{tool}");
    let ambiguous = server.contains("__") || server.ends_with('_');
    if plain.len() <= MAX_LENGTH && plain.chars().all(is_safe) && !ambiguous {
        return plain;
    }

    // FNV-1a: std's hashers may change between releases, and names end up in saved conversations.
    let bytes = server.bytes().chain([0xff]).chain(tool.bytes());
    let hash = bytes
        .fold(0x811c_9dc5_u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193));
    let readable = clean(&format!("{}__{tool}", prefix(server)), MAX_LENGTH - 9);
    format!("{readable}_{hash:08x}")
}

/// What every name of `server` starts with.
pub fn prefix(server: &str) -> String {
    format!("mcp__{}", clean(server, 20))
}

fn is_safe(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '-')
}

fn clean(text: &str, most: usize) -> String {
    text.chars().map(|c| if is_safe(c) { c } else { '_' }).take(most).collect()
}
