//! Translates between what a model reads and writes well and what a service wants on the wire.
//!
//! A model should never write base64, MIME or a rich-text tree, nor read a hundred fields to find
//! three. A definition says so with `x-send` for a body, `x-reply` for a reply and `x-from-link` for
//! the next page. They only rearrange and convert data: there are no conditions and no second
//! request, so a few services need two actions where code could have offered one. An operation
//! without them pays nothing, and its reply stays unparsed.

mod adf;
mod body;
mod email;
mod fields;
mod html;
mod markdown;
mod paging;
mod reply;
mod text;
mod throttling;

pub(crate) use body::BodyTemplate;
pub(crate) use fields::Fields;
pub(crate) use reply::ReplyRules;
pub(crate) use throttling::Throttling;
