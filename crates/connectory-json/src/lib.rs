//! Scanning JSON text without building a tree.
//!
//! A tree takes up to forty times the memory of its text, and cannot be made of a document that
//! stops short. Whatever must measure, thin or cut JSON of any size does so here, on the text, and
//! copies values exactly as they were written. The price is that nothing is decoded: a key or a
//! string comes with its quotes and escapes.
//!
//! [`Tokens`] checks the grammar of a text that is in memory. [`Marks`] finds only brackets and
//! commas, and so can follow a text that arrives in pieces.

mod compact;
mod marks;
mod string;
mod tokens;

pub use compact::{Child, Compact, children, compact};
pub use marks::{Marks, nests_deeper_than};
pub use string::whole_characters;
pub use tokens::{Stop, Token, Tokens, is_valid, opens_container, trimmed};
