//! What an agent can do with a database: look at its tables, and run statements.

mod catalog;
mod statement;
mod tools;

pub(crate) use self::catalog::{DescribeTable, ListTables};
pub(crate) use self::statement::{RunStatement, Source, check_text};
pub(crate) use self::tools::{BuiltIn, statement_tool};
