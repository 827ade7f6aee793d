//! The crate as its callers use it: a definition goes in, and tools and requests come out.

mod bench;
mod bodies;
mod corpus;
mod credentials;
mod definitions;
mod exact_requests;
mod examples;
mod parameters;
mod portability;
mod power_platform;
mod properties;
mod replies;
mod schemas;
mod translation;
mod vendors;
