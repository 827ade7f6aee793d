//! `apply` and `export`.
