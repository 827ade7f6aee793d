//! The toolkit as a caller sees it, against a scripted Azure in this process.

mod activity;
mod azure;
mod errors;
mod ids;
mod lists;
mod logs;
mod metrics;
mod recorded;
mod resource;
mod restart;
mod sdk;
mod setup;
mod source;
mod tags;
