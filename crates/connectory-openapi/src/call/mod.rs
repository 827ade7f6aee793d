//! One call: a plan filled with arguments and a credential, and the upstream's reply read.
//!
//! This is the hot path. Whatever can be decided ahead was decided by the plan, so nothing here looks
//! at the definition, and successful JSON is passed on unparsed.

pub(crate) mod action;
pub(crate) mod charset;
pub(crate) mod expression;
pub(crate) mod multipart;
pub(crate) mod payload;
pub(crate) mod reply;
pub(crate) mod request;
pub(crate) mod style;
