//! What a definition says about itself, for a catalog.

use serde::{Deserialize, Serialize};

use crate::definition::Source;
use crate::document::lenient::{Lenient, plain};
use crate::document::prose::{self, DESCRIPTION_BYTES, TITLE_BYTES};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct About {
    pub title: String,
    pub description: String,
    /// Empty when the definition names none.
    pub publisher: String,
    /// Who runs the service, where that is not the publisher.
    pub stack_owner: Option<String>,
    /// As `#rrggbb`.
    pub brand_color: Option<String>,
    /// `None` if it is missing, a placeholder, or the manager's to set.
    pub base_url: Option<String>,
}

impl About {
    pub(crate) fn new(source: &Source, base_url: Option<String>) -> Self {
        let (info, properties) = (source.definition.field("info"), source.properties());
        let publisher = (properties.text("publisher"))
            .or_else(|| info.text("x-publisher"))
            .or_else(|| info.field("contact").text("name"));
        let color = properties.text("iconBrandColor").or_else(|| info.text("x-brand-color"));
        Self {
            title: prose::line(&info.present("title").map(plain).unwrap_or_default(), TITLE_BYTES),
            description: prose::description(
                info.text("description").unwrap_or_default(),
                DESCRIPTION_BYTES,
            ),
            publisher: prose::line(publisher.unwrap_or_default(), TITLE_BYTES),
            stack_owner: properties.text("stackOwner").map(|owner| prose::line(owner, TITLE_BYTES)),
            brand_color: color.and_then(brand_color),
            base_url: base_url.map(|url| prose::printable(url.trim_end_matches('/'))),
        }
    }
}

fn brand_color(text: &str) -> Option<String> {
    let digits =
        text.strip_prefix('#').filter(|d| d.chars().all(|c| c.is_ascii_hexdigit()))?.to_lowercase();
    match digits.len() {
        6 => Some(format!("#{digits}")),
        3 => Some(std::iter::once('#').chain(digits.chars().flat_map(|c| [c, c])).collect()),
        _ => None,
    }
}
