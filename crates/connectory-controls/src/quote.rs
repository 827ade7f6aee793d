//! Someone's text within a message of ours, at a length that leaves the message readable.

use std::fmt::Display;

use connectory_toolkit::abridged;

const LONGEST_QUOTE: usize = 300;

/// `text`, or its start if it is too long to quote in a message.
pub(crate) fn shortened(text: impl Display) -> String {
    abridged(&text.to_string(), LONGEST_QUOTE)
}

/// `items` between commas, as far as a message has room for them.
pub(crate) fn listed(items: impl IntoIterator<Item = impl Display>) -> String {
    let items: Vec<_> = items.into_iter().take(LONGEST_QUOTE).map(shortened).collect();
    shortened(items.join(", "))
}
