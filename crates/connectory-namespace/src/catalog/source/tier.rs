//! Who stands behind a connector, and so how far to trust it with data.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::DefinitionFiles;

/// The first party of the public Power Platform connectors.
const PLATFORM_OWNER: &str = "microsoft";

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Tier {
    FirstParty,
    FirstPartyExternal,
    Verified,
    Independent,
    Custom,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0} The tiers are {tiers}.", tiers = Tier::ALL.map(Tier::as_str).join(", "))]
pub struct UnknownTier(String);

impl Tier {
    pub const ALL: [Self; 5] = [
        Self::FirstParty,
        Self::FirstPartyExternal,
        Self::Verified,
        Self::Independent,
        Self::Custom,
    ];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::FirstParty => "first_party",
            Self::FirstPartyExternal => "first_party_external",
            Self::Verified => "verified",
            Self::Independent => "independent",
            Self::Custom => "custom",
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::FirstParty => "First party",
            Self::FirstPartyExternal => "First party, external service",
            Self::Verified => "Verified third party",
            Self::Independent => "Independent publisher",
            Self::Custom => "Custom",
        }
    }

    /// One sentence on where a call's data goes.
    pub fn data_notice(self) -> &'static str {
        match self {
            Self::FirstParty => {
                "Data goes from this server straight to the publisher's own service, under the \
                 publisher's privacy terms."
            }
            Self::FirstPartyExternal => {
                "Data goes from this server straight to a service that the publisher does not \
                 run, under that service's privacy terms."
            }
            Self::Verified => {
                "Data goes from this server straight to a verified third party's service, so \
                 review its privacy terms before you connect."
            }
            Self::Independent => {
                "Data goes from this server to the host that a community author named, so check \
                 that host and its privacy terms before you connect."
            }
            Self::Custom => {
                "Data goes from this server to the host that the definition or the connection \
                 names, which no publisher has vouched for."
            }
        }
    }

    /// The tier of the connectors in a folder of the Power Platform repository.
    pub(super) fn of_folder(name: &str) -> Option<Self> {
        match name.to_ascii_lowercase().as_str() {
            "certified-connectors" => Some(Self::Verified),
            "independent-publisher-connectors" => Some(Self::Independent),
            "custom-connectors" => Some(Self::Custom),
            _ => None,
        }
    }

    /// Tells the first party's connectors from the other certified ones. What a definition says of
    /// its publisher counts nowhere else, since nobody has checked it there.
    pub(super) fn refined(self, source: &DefinitionFiles) -> Self {
        if self != Self::Verified {
            return self;
        }
        let property = |name| source.properties.as_ref()?["properties"][name].as_str();
        let is_first_party = |text: &str| text.to_lowercase().contains(PLATFORM_OWNER);
        let publisher = property("publisher");
        // Some connectors name their author as the stack owner; the privacy policy tells.
        let owns_service = property("stackOwner").or(publisher).is_some_and(is_first_party)
            && privacy_policy(&source.definition).is_none_or(is_first_party);
        if owns_service {
            Self::FirstParty
        } else if publisher.is_some_and(is_first_party) {
            Self::FirstPartyExternal
        } else {
            Self::Verified
        }
    }

    /// The tier of the folder that a connector of this tier lies in.
    pub(crate) fn unrefined(self) -> Self {
        self.max(Self::Verified)
    }
}

fn privacy_policy(definition: &Value) -> Option<&str> {
    definition["x-ms-connector-metadata"].as_array()?.iter().find_map(|entry| {
        let is_policy = entry["propertyName"].as_str()?.eq_ignore_ascii_case("privacy policy");
        entry["propertyValue"].as_str().filter(|_| is_policy)
    })
}

impl fmt::Display for Tier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl FromStr for Tier {
    type Err = UnknownTier;

    fn from_str(typed: &str) -> Result<Self, UnknownTier> {
        let name = typed.trim().to_lowercase().replace(['-', ' '], "_");
        if name == "certified" {
            return Ok(Self::Verified);
        }
        Self::ALL.into_iter().find(|tier| tier.as_str() == name).ok_or_else(|| {
            UnknownTier(connectory_toolkit::unknown("tier", typed, Self::ALL.map(Self::as_str)))
        })
    }
}
