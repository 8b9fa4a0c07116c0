//! The forms that a server may echo one secret in, and where each counts as that secret.

use std::ops::Range;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD};
use mcp_bindgen_schema::text;
use memchr::memmem::Finder;

use super::escapes::Escaping;
use super::names::{Role, role};
use super::values;

/// A shorter secret could be part of any longer word or number.
const LONG: usize = 12;
/// Fewer characters of base64 would turn up in images by chance.
const MIN_BASE64: usize = 6;

pub struct Pattern {
    finder: Finder<'static>,
    reach: Reach,
}

/// The less distinctive a text is, the more its surroundings have to show that it is the secret.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reach {
    Anywhere,
    /// Anywhere, and the base64 around it goes too.
    Base64,
    /// Not within a longer word or number.
    Token,
    /// An ordinary word: nor within an identifier, and never in a name.
    Word,
    /// A stock password, or a very short one: only in `user:…@` or `password=…`.
    Labelled,
}

pub fn patterns(secret: &str) -> Vec<Pattern> {
    let mut forms = vec![secret.to_owned(), secret.replace(' ', "+"), text::visible(secret)];
    // It may have been found in a URL or in JSON.
    let unescaped = Escaping::ALL.into_iter().filter_map(|kind| kind.undo(secret.as_bytes()));
    forms.extend(unescaped.filter_map(|plain| String::from_utf8(plain.text).ok()));
    // It may be the credentials of a `Basic` header.
    let login = STANDARD.decode(secret).ok().and_then(|login| String::from_utf8(login).ok());
    if let Some((user, password)) = login.as_ref().and_then(|login| login.split_once(':')) {
        forms.push(password.into());
        forms.extend((password.len() <= 1 || values::looks_secret(user)).then(|| user.into()));
    }
    forms.retain(|form| !form.is_empty());
    forms.sort();
    forms.dedup();

    let mut patterns = Vec::new();
    for form in &forms {
        let lines = form.lines().map(str::trim).filter(|line| {
            line.len() < form.len() && line.len() >= 4 && !line.starts_with("-----")
        });
        patterns.extend(lines.chain([&**form]).map(|text| Pattern::new(text, reach(text))));
        // With its colon, even a short password is long enough to be known in a `Basic` header.
        let is_short = form.len() < LONG;
        let encoded = in_base64(&if is_short { format!(":{form}") } else { form.clone() });
        let alone = (is_short && !values::is_ordinary(form)).then(|| in_base64(form));
        let encoded = encoded.into_iter().chain(alone.into_iter().flatten());
        let distinct = encoded.filter(|text| text.len() >= MIN_BASE64);
        patterns.extend(distinct.map(|text| Pattern::new(&text, Reach::Base64)));
    }
    patterns
}

fn reach(text: &str) -> Reach {
    match text.len() {
        _ if text.len() < 4 || values::is_stock_word(text) => Reach::Labelled,
        _ if values::is_ordinary(text) => Reach::Word,
        ..LONG => Reach::Token,
        _ => Reach::Anywhere,
    }
}

/// The characters of base64 that `text` alone decides, at each of the three places it can start.
fn in_base64(text: &str) -> [String; 3] {
    [0, 1, 2].map(|offset: usize| {
        let bytes = [&[0; 2][..offset], text.as_bytes()].concat();
        let decided = (offset * 4).div_ceil(3)..bytes.len() * 4 / 3;
        STANDARD_NO_PAD.encode(&bytes).get(decided).unwrap_or_default().to_owned()
    })
}

impl Pattern {
    fn new(text: &str, reach: Reach) -> Self {
        Self { finder: Finder::new(text).into_owned(), reach }
    }

    pub fn length(&self) -> usize {
        self.finder.needle().len()
    }

    /// Whether a name that has this text gives the secret away.
    pub fn counts_in_names(&self) -> bool {
        self.reach != Reach::Word
    }

    pub fn find_all(&self, text: &[u8], mut found: impl FnMut(Range<usize>)) {
        let is_base64 = |byte: &&u8| byte.is_ascii_alphanumeric() || b"+/".contains(byte);
        let mut from = 0;
        while let Some(at) = self.finder.find(&text[from..]) {
            let mut range = from + at..from + at + self.length();
            if self.reach == Reach::Base64 {
                range.start -= text[from..range.start].iter().rev().take_while(is_base64).count();
                range.end += text[range.end..].iter().take_while(is_base64).count();
                range.end += text[range.end..].iter().take_while(|&&byte| byte == b'=').count();
            }
            if self.fits(&text[..range.start], &text[range.end..]) {
                from = range.end;
                found(range);
            } else {
                from = range.start + 1;
            }
        }
    }

    fn fits(&self, before: &[u8], after: &[u8]) -> bool {
        if matches!(self.reach, Reach::Anywhere | Reach::Base64) {
            return true;
        }
        let before = String::from_utf8_lossy(&before[before.len().saturating_sub(32)..]);
        let after = String::from_utf8_lossy(&after[..after.len().min(4)]);
        // Scripts from U+2E80 up put no spaces between words.
        let is_word = |c: char| {
            c.is_alphanumeric() && c < '\u{2e80}' || c == '_' && self.reach != Reach::Token
        };
        let is_coloured = before.strip_suffix('m').is_some_and(|code| {
            code.trim_end_matches(|c: char| c.is_ascii_digit() || c == ';').ends_with('[')
        });
        let own = String::from_utf8_lossy(self.finder.needle());
        let is_joined = own.starts_with(is_word) && before.ends_with(is_word) && !is_coloured
            || own.ends_with(is_word) && after.starts_with(is_word);
        !is_joined && (self.reach != Reach::Labelled || is_labelled(&before, &after))
    }
}

fn is_labelled(before: &str, after: &str) -> bool {
    let assigned = before.strip_suffix('=').or_else(|| {
        let key = before.strip_suffix('"')?.trim_end().strip_suffix(':')?;
        key.strip_suffix('"')
    });
    let name = assigned.and_then(|start| start.rsplit([' ', '"', ';', '&', '?']).next());
    before.ends_with(':') && after.starts_with('@')
        || before.ends_with("Bearer ")
        || name.is_some_and(|name| role(name) == Role::Credential)
}
