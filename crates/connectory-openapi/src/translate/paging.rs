//! `x-from-link`: a link to the next page, as the arguments that fetch it.
//!
//! The link itself is never followed, so it can neither choose a host nor get past a pin.

use connectory_toolkit::lenient::Lenient;
use serde_json::{Map, Value};

use crate::plan::parameter::Parameter;

#[derive(Clone, Debug)]
pub(super) struct PageArgument {
    /// A JSON pointer to the link, in the reply.
    link: String,
    parameter: String,
    argument: String,
    is_number: bool,
}

impl PageArgument {
    pub(super) fn of(parameter: &Parameter<'_>) -> Option<Self> {
        Some(Self {
            link: parameter.declared.text("x-from-link")?.to_owned(),
            parameter: parameter.name.clone(),
            argument: parameter.argument.clone(),
            is_number: parameter.shape.is_a("integer"),
        })
    }

    fn value(&self, link: &str) -> Option<Value> {
        let mut pairs = form_urlencoded::parse(link.split_once('?')?.1.as_bytes());
        let (_, text) = pairs.find(|(name, _)| name.eq_ignore_ascii_case(&self.parameter))?;
        if self.is_number { text.parse::<u64>().ok().map(Value::from) } else { Some(text.into()) }
    }
}

/// `None` on the last page. A link that holds none of the arguments is shown, so that a page never
/// passes for the last.
pub(super) fn next_page(arguments: &[PageArgument], reply: &Value) -> Option<Value> {
    let link = |argument: &PageArgument| reply.pointer(&argument.link)?.as_str();
    let first = arguments.iter().find_map(link)?;
    let values = arguments.iter().filter_map(|a| Some((a.argument.clone(), a.value(link(a)?)?)));
    let values: Map<_, _> = values.collect();
    Some(if values.is_empty() { first.into() } else { values.into() })
}
