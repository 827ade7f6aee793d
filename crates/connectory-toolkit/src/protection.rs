//! How well the way to a service keeps a credential from others, where its origin does not say.

/// Weakest first. A credential that was given under one is never sent under a weaker one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Protection {
    /// It is sent in clear wherever the service takes it so.
    Unencrypted,
    EncryptedIfOffered,
    /// To whoever answers.
    Encrypted,
    /// The certificate's authority is checked, and not its name.
    AuthorityVerified,
    /// All that the origin's scheme gives.
    #[default]
    Full,
}

impl Protection {
    /// What a person should know before they give a credential.
    pub fn caution(self) -> Option<&'static str> {
        match self {
            Self::Unencrypted | Self::EncryptedIfOffered => {
                Some("Your credential may travel there unencrypted.")
            }
            Self::Encrypted | Self::AuthorityVerified => {
                Some("Connectory does not check that this is the host that answers.")
            }
            Self::Full => None,
        }
    }
}
