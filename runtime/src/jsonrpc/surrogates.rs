//! Halves of UTF-16 pairs in JSON strings.

/// JavaScript servers cut text in the middle of an emoji and send the half, which no Rust string
/// can hold. It becomes U+FFFD, as it would in any UTF-8 encoder.
pub fn mend_surrogates(json: &str) -> String {
    let unit = |at: &str| u16::from_str_radix(at.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let mut mended = String::with_capacity(json.len());
    let mut rest = json;
    while let Some(start) = rest.find('\\') {
        mended.push_str(&rest[..start]);
        rest = &rest[start..];
        let (text, length) = match (unit(rest), rest.get(6..).and_then(unit)) {
            (Some(0xd800..=0xdbff), Some(0xdc00..=0xdfff)) => (&rest[..12], 12),
            (Some(0xd800..=0xdfff), _) => ("\\ufffd", 6),
            _ if rest.starts_with("\\\\") => ("\\\\", 2),
            _ => ("\\", 1),
        };
        mended.push_str(text);
        rest = &rest[length..];
    }
    mended + rest
}
