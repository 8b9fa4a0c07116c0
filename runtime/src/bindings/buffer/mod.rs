//! JSON that has to be looked at before it is decoded.
//!
//! A value is read once, into a flat list of tokens. Whatever inside it asks for a buffer in turn
//! gets a place in the same one, so nesting costs nothing.

mod read;
mod write;

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use serde::Deserializer;
use serde_json::{Number, Value};

use super::union::Choice;

/// The newtype that [`with`] asks for. Only a [`Node`] knows it; other deserializers pass over it.
const SHARE: &str = "$mcp_bindgen::Buffer";

/// The most tokens, and the most bytes of text, that a thread keeps room for between values.
const MAX_SPARE: usize = 4096;

thread_local! {
    /// serde lets a deserializer hand a visitor nothing but data, so a [`Node`] goes this way.
    static SHARED: Cell<Option<(Rc<Buffer>, usize)>> = const { Cell::new(None) };
    /// The last buffer, emptied, so that a list of small values allocates none.
    static SPARE: Cell<Option<Rc<Buffer>>> = const { Cell::new(None) };
}

/// Calls `decode` with the value that `json` is at.
pub fn with<'de, D: Deserializer<'de>, T>(
    json: D,
    decode: impl FnOnce(Node<'_>) -> Result<T, serde_json::Error>,
) -> Result<T, D::Error> {
    let (buffer, index) = json.deserialize_newtype_struct(SHARE, write::Source)?;
    let decoded = decode(Node { buffer: &buffer, index });
    recycle(buffer);
    decoded.map_err(serde::de::Error::custom)
}

fn recycle(mut buffer: Rc<Buffer>) {
    if let Some(Buffer { tokens, text, choices }) = Rc::get_mut(&mut buffer)
        && tokens.len().max(text.len()) <= MAX_SPARE
    {
        tokens.clear();
        text.clear();
        choices.get_mut().clear();
        // This fails only while the thread ends.
        _ = SPARE.try_with(|spare| spare.set(Some(buffer)));
    }
}

#[derive(Default)]
pub struct Buffer {
    tokens: Vec<Token>,
    /// Every string and key, end to end.
    text: String,
    /// By a node's index and a pattern's address.
    choices: RefCell<HashMap<(usize, usize), Option<Choice>>>,
}

/// A container's contents follow it, up to the token `end`. In an object, keys and values alternate.
pub enum Token {
    Null,
    Bool(bool),
    Number(Number),
    String(Range<usize>),
    Array { end: usize },
    Object { end: usize },
}

/// One value in a buffer.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    buffer: &'a Rc<Buffer>,
    index: usize,
}

impl<'a> Node<'a> {
    pub(super) fn token(self) -> &'a Token {
        &self.buffer.tokens[self.index]
    }

    /// How many tokens it takes.
    pub(super) fn size(self) -> usize {
        match self.token() {
            Token::Array { end } | Token::Object { end } => end - self.index,
            _ => 1,
        }
    }

    pub(super) fn as_str(self) -> Option<&'a str> {
        match self.token() {
            Token::String(range) => Some(&self.buffer.text[range.clone()]),
            _ => None,
        }
    }

    /// An array's items, or an object's keys and values in turn.
    pub(super) fn children(self) -> Children<'a> {
        Children { next: Self { index: self.index + 1, ..self }, end: self.index + self.size() }
    }

    /// An object's keys and values.
    pub(super) fn members(self) -> impl Iterator<Item = (&'a str, Self)> {
        let mut children = self.children();
        std::iter::from_fn(move || Some((children.next()?.as_str()?, children.next()?)))
    }

    pub(super) fn to_value(self) -> Value {
        match self.token() {
            Token::Null => Value::Null,
            Token::Bool(flag) => (*flag).into(),
            Token::Number(number) => number.clone().into(),
            Token::String(_) => self.as_str().into(),
            Token::Array { .. } => self.children().map(Self::to_value).collect(),
            Token::Object { .. } => self.members().map(|(key, it)| (key, it.to_value())).collect(),
        }
    }

    /// What [`Node::remember`] was told about `pattern`.
    pub(super) fn recall<P>(self, pattern: &'static P) -> Option<Option<Choice>> {
        self.buffer.choices.borrow().get(&self.key(pattern)).copied()
    }

    /// Runs `choose` at most once for this node and `pattern`.
    pub(super) fn remember<P>(
        self,
        pattern: &'static P,
        choose: impl FnOnce() -> Option<Choice>,
    ) -> Option<Choice> {
        if self.size() == 1 {
            return choose();
        }
        self.recall(pattern).unwrap_or_else(|| {
            let choice = choose();
            self.buffer.choices.borrow_mut().insert(self.key(pattern), choice);
            choice
        })
    }

    fn key<P>(self, pattern: &'static P) -> (usize, usize) {
        (self.index, std::ptr::from_ref(pattern).addr())
    }
}

pub struct Children<'a> {
    next: Node<'a>,
    end: usize,
}

impl<'a> Iterator for Children<'a> {
    type Item = Node<'a>;

    fn next(&mut self) -> Option<Node<'a>> {
        let child = Some(self.next).filter(|child| child.index < self.end)?;
        self.next.index += child.size();
        Some(child)
    }
}
