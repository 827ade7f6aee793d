//! Starting up, the demo, and the REST API itself.

mod access;
mod demo;
mod description;
mod mistakes;
mod slow_requests;
