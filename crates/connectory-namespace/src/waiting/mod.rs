//! Holding a call while a person consents or approves.
