//! Search, through its public interface.

mod baseline;
mod catalog;
mod properties;
mod scores;
mod toolbox;
mod tools;
