//! Foundry's REST and CLI flows.
