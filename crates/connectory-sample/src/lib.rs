//! A small notes service to try Connectory against.
