//! A connection's fixed headers as fields: one line each, and a pair of fields for a secret one.

use connectory_namespace::document::Text;
use connectory_namespace::{ConnectionDocument, Error, HeaderDocument, Result};

use crate::portal::fields::{Field, Fields};
use crate::portal::params::{Params, filled};

/// Stands for a value that is stored, and never shown again.
const SECRET: &str = "(secret)";

pub(super) fn add_fields(fields: &mut Fields, document: &ConnectionDocument) {
    let lines = document.headers.iter().map(|(name, value)| match value {
        HeaderDocument::Text(text) => format!("{name}: {text}"),
        HeaderDocument::Secret { .. } => format!("{name}: {SECRET}"),
    });
    for field in [
        Field::lines("headers", "Fixed headers")
            .value(Some(Vec::from_iter(lines).join("\n")))
            .placeholder("X-Tenant: acme")
            .help("One to a line. They are sent with every request, for every user."),
        Field::text("secret_header", "Add or replace a secret header").placeholder("X-Gateway-Key"),
        Field::secret("secret_header_value", "Its value"),
    ] {
        fields.add(field.group("more"));
    }
}

pub(super) fn apply(
    fields: &Fields,
    form: &Params,
    document: &mut ConnectionDocument,
) -> Result<()> {
    if let Some(text) = fields.changed(form, "headers") {
        let saved = std::mem::take(&mut document.headers);
        for (number, line) in (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty()) {
            let refused = |problem| Error::in_field("headers", format!("Line {number} {problem}."));
            let (name, value) = line.split_once(':').ok_or_else(|| refused("has no colon"))?;
            let value = match value.trim() {
                SECRET => saved
                    .get(name.trim())
                    .cloned()
                    .ok_or_else(|| refused("has no stored secret"))?,
                text => HeaderDocument::Text(Text(text.to_owned())),
            };
            if document.headers.insert(name.trim().to_owned(), value).is_some() {
                return Err(refused("repeats a header"));
            }
        }
    }
    match (filled(form.get("secret_header")), filled(form.get("secret_header_value"))) {
        (Some(name), Some(value)) => {
            let secret = format!("header_{}", name.to_lowercase().replace('-', "_"));
            document.secrets.insert(secret.clone(), value.into());
            document.headers.retain(|other, _| !other.eq_ignore_ascii_case(&name));
            document.headers.insert(name, HeaderDocument::Secret { secret });
            Ok(())
        }
        (Some(_), None) => Err(Error::in_field("secret_header_value", "Give the header's value.")),
        (None, Some(_)) => Err(Error::in_field("secret_header", "Give the header's name.")),
        (None, None) => Ok(()),
    }
}
