//! The revisions of MCP that have Streamable HTTP, and what sets them apart.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Revision {
    V2025_03_26,
    V2025_06_18,
    V2025_11_25,
    V2026_07_28,
}

impl Revision {
    /// Newest first.
    pub const ALL: [Self; 4] =
        [Self::V2026_07_28, Self::V2025_11_25, Self::V2025_06_18, Self::V2025_03_26];
    pub const NEWEST: Self = Self::V2026_07_28;
    pub const NEWEST_WITH_HANDSHAKE: Self = Self::V2025_11_25;

    pub fn parse(version: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|revision| revision.as_str() == version)
    }

    /// Servers of the revision before Streamable HTTP are often put behind it unchanged, and their
    /// tools are those of the first that has it.
    pub fn of_server(version: &str) -> Option<Self> {
        if version == "2024-11-05" { Some(Self::V2025_03_26) } else { Self::parse(version) }
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::V2025_03_26 => "2025-03-26",
            Self::V2025_06_18 => "2025-06-18",
            Self::V2025_11_25 => "2025-11-25",
            Self::V2026_07_28 => "2026-07-28",
        }
    }

    /// Whether a client opens with `initialize`. Without a handshake, every request states its
    /// revision and capabilities in `_meta`, and repeats its method and name in headers.
    pub fn has_handshake(self) -> bool {
        self <= Self::NEWEST_WITH_HANDSHAKE
    }
}

impl std::fmt::Display for Revision {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.as_str())
    }
}
