//! What a definition says about itself, for a catalog.

use serde::{Deserialize, Serialize};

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
    pub category: Option<String>,
    /// Where and how to register an OAuth client. The page is HTTPS.
    pub register_url: Option<String>,
    pub register_steps: Option<String>,
}

impl About {
    /// A brand colour as it may be written, in the one form that a page can trust.
    pub fn color(text: &str) -> Option<String> {
        let digits = text
            .strip_prefix('#')
            .filter(|d| d.chars().all(|c| c.is_ascii_hexdigit()))?
            .to_lowercase();
        match digits.len() {
            6 => Some(format!("#{digits}")),
            3 => Some(std::iter::once('#').chain(digits.chars().flat_map(|c| [c, c])).collect()),
            _ => None,
        }
    }
}
