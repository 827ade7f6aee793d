//! PostgreSQL and MySQL for agents: reads that change nothing, and values that stay exact.
//!
//! The database decides what is a read. Each statement runs alone in a read-only transaction, so no
//! parser of ours has to understand it, and the few guards here cover only what such a transaction
//! is known to let through.
//!
//! The crate uses the protocol libraries beneath `tokio-postgres` and `mysql_async`, and not those
//! clients. `mysql_async` dials by itself, past the host's address check, and `tokio-postgres`
//! takes results only in binary, which is unreadable for a type that it does not know. The price is
//! our own message loops. In return nothing here can read a file or the environment, and a read
//! on PostgreSQL is one round trip, with its transaction and reset.

mod actions;
mod address;
mod connector;
mod database;
mod engine;
mod failure;
mod lexer;
mod mysql;
mod named;
mod postgres;
mod rows;
mod session;

pub use connector::Sql;
