//! Connectory's logic: catalog, connections, consent, approvals and the call pipeline.

pub mod arguments;
pub mod egress;
pub mod pins;
pub mod remote;
pub mod shape;
pub mod source;
