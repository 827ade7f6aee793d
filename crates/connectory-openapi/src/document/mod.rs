//! Finding one's way in a definition that has been read.
//!
//! Authors vary the case of keys and write `"true"` for true, so lookups are lenient, at the price
//! of a scan in place of a hash. A `$ref` is followed only within the document.

pub(crate) mod reference;

pub use connectory_document::*;
pub(crate) use connectory_toolkit::{lenient, prose};
