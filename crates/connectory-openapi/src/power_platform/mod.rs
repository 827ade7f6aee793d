//! What Power Platform adds to Swagger: connection parameters, OAuth providers, policies and
//! internal fields.
//!
//! Little of this is documented, so its meaning is inferred from the public connectors. Each part is
//! turned into the terms that plain OpenAPI uses. What cannot be makes the action not runnable, with
//! the reason, which is better than a request that is nearly right.

pub(crate) mod annotations;
pub(crate) mod connection_parameters;
pub(crate) mod hidden;
pub(crate) mod identity_provider;
pub(crate) mod policy;
