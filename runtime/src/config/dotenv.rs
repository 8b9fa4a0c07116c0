//! An `envFile`, as Node's dotenv reads it.
//!
//! Rust's dotenv crates read values as a shell would, which strips quotes and expands `$`.

/// A line that can't be read. It never quotes the line, which may hold a secret.
#[derive(Debug, PartialEq)]
pub struct BadLine {
    pub number: usize,
    pub problem: &'static str,
}

/// Each name and value, in order.
pub fn parse(source: &str) -> Result<Vec<(String, String)>, BadLine> {
    let source = source.replace("\r\n", "\n").replace('\r', "\n");
    let mut entries = Vec::new();
    let mut rest = source.trim_start();
    while !rest.is_empty() {
        let number = || 1 + source[..source.len() - rest.len()].matches('\n').count();
        let bad = |problem| BadLine { number: number(), problem };
        if rest.starts_with('#') {
            rest = split_line(rest).1.trim_start();
            continue;
        }
        let (name, after) = split_name(rest).ok_or_else(|| bad("expected NAME=value"))?;
        let (value, after) = match quoted(after) {
            Some(found) => found,
            None => (unquoted(split_line(after).0).map_err(bad)?, split_line(after).1),
        };
        entries.push((name.to_owned(), unquote(value)));
        rest = after.trim_start();
    }
    Ok(entries)
}

fn split_line(text: &str) -> (&str, &str) {
    text.split_once('\n').unwrap_or((text, ""))
}

/// The name, and the text from its value on.
fn split_name(text: &str) -> Option<(&str, &str)> {
    let (name, after) = text.split_at(split_line(text).0.find(['=', ':'])?);
    let name = match name.split_once([' ', '\t']) {
        Some(("export", name)) if !name.trim().is_empty() => name.trim(),
        _ => name.trim_end(),
    };
    let is_name = name.chars().all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c));
    let after = after.strip_prefix('=').or(after.strip_prefix(": "))?;
    (is_name && !name.is_empty()).then(|| (name, after.trim_start_matches([' ', '\t'])))
}

/// A value in quotes, which may span lines, and the lines after it.
fn quoted(text: &str) -> Option<(&str, &str)> {
    let quote = text.chars().next().filter(|c| "'\"`".contains(*c))?;
    let mut quotes = text.match_indices(quote).skip(1).map(|(at, _)| at);
    let end = quotes.find(|&at| !text[..at].ends_with('\\') || text[at + 1..].starts_with('\n'))?;
    let (trailer, after) = split_line(&text[end + 1..]);
    let trailer = trailer.trim_start();
    (trailer.is_empty() || trailer.starts_with('#')).then(|| (&text[..=end], after))
}

fn unquoted(line: &str) -> Result<&str, &'static str> {
    let value = line.split('#').next().unwrap_or_default();
    // Node cuts `a#b` short and a shell doesn't, so either choice could change a password.
    if value.len() < line.len() && value.ends_with(|c: char| !c.is_whitespace()) {
        return Err("programs differ on whether its # starts a comment; put the value in quotes");
    }
    Ok(value.trim())
}

fn unquote(value: &str) -> String {
    let inside = |quote: char| value.strip_prefix(quote)?.strip_suffix(quote);
    match inside('"') {
        Some(text) => text.replace("\\n", "\n").replace("\\r", "\r"),
        None => inside('\'').or(inside('`')).unwrap_or(value).to_owned(),
    }
}
