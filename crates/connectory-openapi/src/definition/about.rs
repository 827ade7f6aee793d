//! What a definition says about itself, for a catalog.

use connectory_toolkit::About;
use connectory_toolkit::lenient::{Lenient, plain};
use connectory_toolkit::prose::{self, DESCRIPTION_BYTES, TITLE_BYTES};

use crate::definition::Source;

pub(crate) fn of(source: &Source, base_url: Option<String>) -> About {
    let (info, properties) = (source.definition.field("info"), source.properties());
    let publisher = (properties.text("publisher"))
        .or_else(|| info.text("x-publisher"))
        .or_else(|| info.field("contact").text("name"));
    let color = properties.text("iconBrandColor").or_else(|| info.text("x-brand-color"));
    let register = info.field("x-register");
    About {
        title: prose::line(&info.present("title").map(plain).unwrap_or_default(), TITLE_BYTES),
        description: prose::description(
            info.text("description").unwrap_or_default(),
            DESCRIPTION_BYTES,
        ),
        publisher: prose::line(publisher.unwrap_or_default(), TITLE_BYTES),
        stack_owner: properties.text("stackOwner").map(|owner| prose::line(owner, TITLE_BYTES)),
        brand_color: color.and_then(About::color),
        category: info.text("x-category").map(|name| prose::line(name, TITLE_BYTES)),
        register_url: register
            .text("url")
            .filter(|url| url.starts_with("https://"))
            .map(prose::printable),
        register_steps: register.text("steps").map(|it| prose::description(it, DESCRIPTION_BYTES)),
        base_url: base_url.map(|url| prose::printable(url.trim_end_matches('/'))),
    }
}
