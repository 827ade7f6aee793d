//! Read-first Azure tools for agents: seven reads, a tag and a restart.
