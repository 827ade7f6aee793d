//! Configuration as code: `apply` and `export`.
