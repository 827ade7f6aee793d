//! Backups and key rotation.
