//! Connections, consent and refresh.
