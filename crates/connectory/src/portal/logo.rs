//! A connector's tile: its icon, or else its initial, on its brand colour.

use askama::Template;
use askama::filters::HtmlSafe;
use connectory_namespace::ConnectorSummary;

/// For connectors that name no colour.
const PALETTE: [u32; 6] = [0x4f5bd5, 0x0b7a75, 0x9a4dc7, 0xb4541b, 0xb53a62, 0x1f6fc5];

/// Drawn as SVG, since the content security policy allows no inline style.
#[derive(Template)]
#[template(path = "parts/logo.html")]
pub(super) struct Logo {
    ground: String,
    ink: &'static str,
    initial: String,
    icon_of: Option<String>,
}

impl HtmlSafe for Logo {}

pub(super) fn of(connector: &ConnectorSummary) -> Logo {
    let own = connector.brand_color.as_deref().and_then(|color| color.strip_prefix('#'));
    let seed: usize = connector.name.bytes().map(usize::from).sum();
    let own = own.and_then(|digits| u32::from_str_radix(digits, 16).ok());
    let ground = own.unwrap_or(PALETTE[seed % PALETTE.len()]);
    let [_, red, green, blue] = ground.to_be_bytes().map(u32::from);
    let is_light = 299 * red + 587 * green + 114 * blue > 160_000;
    let initial =
        connector.title.chars().chain(connector.name.chars()).find(|c| c.is_alphanumeric());
    Logo {
        ground: format!("#{ground:06x}"),
        ink: if is_light { "#111" } else { "#fff" },
        initial: initial.into_iter().flat_map(char::to_uppercase).collect(),
        icon_of: connector.has_icon.then(|| connector.name.clone()),
    }
}
