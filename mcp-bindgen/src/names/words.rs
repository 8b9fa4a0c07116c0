//! Any text as an ASCII identifier.

use heck::{ToSnakeCase, ToUpperCamelCase};

/// Leaves room for suffixes in a file name, and keeps a line readable.
const MAX_LENGTH: usize = 80;

#[rustfmt::skip]
const KEYWORDS: &[&str] = &[
    "abstract", "as", "async", "await", "become", "box", "break", "const", "continue", "crate",
    "do", "dyn", "else", "enum", "extern", "false", "final", "fn", "for", "gen", "if", "impl", "in",
    "let", "loop", "macro", "match", "mod", "move", "mut", "override", "priv", "pub", "ref",
    "return", "self", "static", "struct", "super", "trait", "true", "try", "type", "typeof",
    "unsafe", "unsized", "use", "virtual", "where", "while", "yield",
];

/// The name of a function, and of its module and file.
pub fn item(text: &str) -> String {
    let name = snake(text);
    if is_device(&name) || KEYWORDS.contains(&&*name) { name + "_" } else { name }
}

/// Whether Windows takes a file with this lower-case stem for a device.
pub fn is_device(stem: &str) -> bool {
    let numbered =
        |prefix| stem.strip_prefix(prefix).is_some_and(|n| n.len() == 1 && n.parse::<u8>().is_ok());
    matches!(stem, "con" | "prn" | "aux" | "nul") || numbered("com") || numbered("lpt")
}

/// The name of a field.
pub fn field(text: &str) -> String {
    match snake(text) {
        name if matches!(&*name, "self" | "super" | "crate") => name + "_",
        name if KEYWORDS.contains(&&*name) => format!("r#{name}"),
        name => name,
    }
}

fn snake(text: &str) -> String {
    start_with_letter(words(text).to_snake_case(), 'n')
}

/// Part of a type's name.
pub fn pascal(text: &str) -> String {
    let mut name = String::new();
    for word in words(text).to_snake_case().split('_') {
        // Keeps 1.0 apart from 10.
        if name.ends_with(|c: char| c.is_ascii_digit())
            && word.starts_with(|c: char| c.is_ascii_digit())
        {
            name.push('_');
        }
        name.push_str(&word.to_upper_camel_case());
    }
    name
}

/// The name of a type.
pub fn type_name(text: &str) -> String {
    start_with_letter(pascal(text), 'N')
}

/// The name of an enum's variant. In a value, a leading `-` means something.
pub fn variant(value: &str) -> String {
    match value.strip_prefix('-').filter(|rest| rest.starts_with(char::is_alphanumeric)) {
        Some(rest) => type_name(&format!("minus {rest}")),
        None => match type_name(value) {
            name if name == "Self" => name + "_",
            name => name,
        },
    }
}

fn start_with_letter(mut name: String, letter: char) -> String {
    if name.starts_with(|c: char| c.is_ascii_digit()) {
        name.insert(0, letter);
    }
    name
}

/// ASCII words with the meaning of `text`; never none.
fn words(text: &str) -> String {
    let ascii = deunicode::deunicode_with_tofu(text, " ");
    let only_symbols = !ascii.contains(|c: char| c.is_ascii_alphanumeric());
    let mut words = String::new();
    for c in ascii.chars() {
        match symbol(c).filter(|_| only_symbols || "+#<>=*%!".contains(c)) {
            Some(word) => words.extend([" ", word, " "]),
            None => words.push(c),
        }
    }
    let start = words.find(|c: char| c.is_ascii_alphanumeric());
    start.map_or("empty".to_owned(), |start| words[start..].chars().take(MAX_LENGTH).collect())
}

fn symbol(c: char) -> Option<&'static str> {
    Some(match c {
        '+' => "plus",
        '-' => "dash",
        '#' => "sharp",
        '<' => "less",
        '>' => "greater",
        '=' => "equal",
        '*' => "star",
        '%' => "percent",
        '!' => "not",
        '&' => "and",
        '|' => "or",
        '~' => "tilde",
        '^' => "caret",
        '?' => "question",
        '@' => "at",
        '$' => "dollar",
        '/' => "slash",
        '\\' => "backslash",
        '.' => "dot",
        ',' => "comma",
        ':' => "colon",
        ';' => "semicolon",
        '_' => "underscore",
        ' ' => "space",
        '\t' => "tab",
        '\n' => "newline",
        _ => return None,
    })
}

/// What one item of a list called `plural`, in PascalCase, is called, if that is a regular plural.
pub fn singular(plural: &str) -> Option<String> {
    const ENDINGS: [(&str, &str); 12] = [
        ("hildren", "hild"),
        ("ookies", "ookie"),
        ("ovies", "ovie"),
        ("aches", "ache"),
        ("ndices", "ndex"),
        ("ies", "y"),
        ("sses", "ss"),
        ("xes", "x"),
        ("ches", "ch"),
        ("shes", "sh"),
        ("tatuses", "tatus"),
        ("s", ""),
    ];
    if ["ss", "us", "is", "Series", "News"].iter().any(|ending| plural.ends_with(ending)) {
        return None;
    }
    let stem =
        |(ending, one): &(&str, &str)| Some(format!("{}{one}", plural.strip_suffix(ending)?));
    ENDINGS.iter().find_map(stem).filter(|one| one.len() > 1)
}
