//! Search, through its public interface.

mod baseline;
mod catalog;
mod properties;
mod recall;
mod scores;
mod toolbox;
mod tools;
