//! The connectors that ship in the binary, so that a fresh install is useful offline.

use super::{Loaded, ParsedDefinition, SourceError, Tier, formats};

/// An ordinary definition from this crate's `connectors` folder.
#[derive(Clone, Copy, Debug)]
pub struct BuiltIn {
    pub name: &'static str,
    /// YAML.
    pub text: &'static str,
}

pub fn built_in() -> &'static [BuiltIn] {
    include!(concat!(env!("OUT_DIR"), "/built_in.rs"))
}

impl BuiltIn {
    /// Reaches it even in a catalog where an added connector holds its name.
    pub(crate) fn second_name(&self) -> String {
        format!("{}-built-in", self.name)
    }

    pub fn read(&self) -> Result<ParsedDefinition, SourceError> {
        let place = format!("{}.yaml", self.name);
        let files = formats::alone(formats::read(&place, self.text.as_bytes())?);
        // This project publishes them, and runs none of their services.
        Loaded::new(place, files, Tier::FirstPartyExternal, None).define()
    }
}
