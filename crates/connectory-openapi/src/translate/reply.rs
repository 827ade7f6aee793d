//! What is done to an operation's JSON reply before anyone sees it.

use connectory_toolkit::lenient::Lenient;
use connectory_toolkit::{Content, Reply};
use serde_json::{Map, Value};

use super::fields::{Fields, Unnamed};
use super::paging::{self, PageArgument};
use crate::error::Obstacle;
use crate::plan::parameter::Parameter;

#[derive(Clone, Debug)]
pub(crate) struct ReplyRules {
    fields: Fields,
    unnamed: Unnamed,
    paging: Vec<PageArgument>,
}

impl ReplyRules {
    /// A reply must be read whole to be made lean. One that is longer is passed on as it came.
    pub(crate) const READ_BYTES: usize = 8 * 1024 * 1024;

    pub(crate) fn of(
        operation: &Value,
        arguments: &[Parameter<'_>],
    ) -> Result<Option<Self>, Obstacle> {
        let fields = operation.text("x-reply").map(Fields::parse).transpose()?;
        let paging: Vec<_> = arguments.iter().filter_map(PageArgument::of).collect();
        let has_any = fields.is_some() || !paging.is_empty();
        Ok(has_any.then(|| Self {
            fields: fields.unwrap_or_default(),
            unnamed: Unnamed::Dropped,
            paging,
        }))
    }

    /// For a manager who selects fields themselves, and may want any.
    pub(crate) fn keeping_every_field(self) -> Self {
        Self { unnamed: Unnamed::Kept, ..self }
    }

    pub(crate) fn apply(&self, reply: &mut Reply) {
        let Some(Content::Json(text)) = reply.content.first_mut() else { return };
        let Ok(mut value) = serde_json::from_str::<Value>(text) else { return };
        let next_page = paging::next_page(&self.paging, &value);
        let mut files = Vec::new();
        self.fields.apply(&mut value, self.unnamed, &mut files);
        // It goes first, where a cut to the size limit leaves it.
        if let (Some(next_page), Value::Object(fields)) = (next_page, &mut value) {
            Map::shift_insert(fields, 0, "next_page".to_owned(), next_page);
        }
        *text = value.to_string();
        reply.content.extend(files);
    }
}
