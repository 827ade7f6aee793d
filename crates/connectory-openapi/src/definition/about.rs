//! What a definition says about itself, for a catalog.

use connectory_toolkit::About;

use crate::definition::Source;
use crate::document::lenient::{Lenient, plain};
use crate::document::prose::{self, DESCRIPTION_BYTES, TITLE_BYTES};

pub(crate) fn of(source: &Source, base_url: Option<String>) -> About {
    let (info, properties) = (source.definition.field("info"), source.properties());
    let publisher = (properties.text("publisher"))
        .or_else(|| info.text("x-publisher"))
        .or_else(|| info.field("contact").text("name"));
    let color = properties.text("iconBrandColor").or_else(|| info.text("x-brand-color"));
    About {
        title: prose::line(&info.present("title").map(plain).unwrap_or_default(), TITLE_BYTES),
        description: prose::description(
            info.text("description").unwrap_or_default(),
            DESCRIPTION_BYTES,
        ),
        publisher: prose::line(publisher.unwrap_or_default(), TITLE_BYTES),
        stack_owner: properties.text("stackOwner").map(|owner| prose::line(owner, TITLE_BYTES)),
        brand_color: color.and_then(About::color),
        base_url: base_url.map(|url| prose::printable(url.trim_end_matches('/'))),
    }
}
