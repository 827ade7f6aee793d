//! Connectory as its clients' OAuth authorization server.
