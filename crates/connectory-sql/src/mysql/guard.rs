//! What MySQL's read-only transaction does not hold by itself.
//!
//! A compound statement, a procedure or any DDL can end the transaction and go on, so a read must
//! begin as one. The rest of it is left to the server.

use crate::failure::Failure;
use crate::lexer::{Dialect, Token};
use crate::session::{Access, Statement};

const QUERIES: [&str; 4] = ["select", "with", "values", "table"];
const REPORTS: [&str; 4] = ["show", "explain", "describe", "desc"];

pub(super) fn admit_read(sql: &str) -> Result<(), Failure> {
    let mut tokens = Dialect::Mysql.tokens(sql);
    let is_read = match (tokens.next(), tokens.next()) {
        (Some(first), _) if first.is_one_of(&QUERIES) || first.is_one_of(&REPORTS) => true,
        // MariaDB's `explain analyze`, and not `analyze table`.
        (Some(first), Some(second)) if first.is_one_of(&["analyze"]) => {
            second.is_one_of(&["select", "with", "format"]) && !may_write_a_file(sql)
        }
        (Some(first), Some(second)) if first.is_one_of(&["checksum"]) => {
            second.is_one_of(&["table"])
        }
        (Some(first), Some(Token::Quoted(_))) => first.is_one_of(&["help"]),
        _ => false,
    };
    if is_read {
        return Ok(());
    }
    Err(Failure::not_a_read(
        "the statement does not begin with `select`, `with`, `values`, `table`, `show`, \
         `describe` or `explain`",
    ))
}

/// Whether the server must report columns for `statement` before it may run. It reports none for
/// `INTO OUTFILE`, however that is spelt, which a read-only transaction would allow.
pub(super) fn must_return_rows(statement: Statement<'_>) -> bool {
    statement.access == Access::Read && Dialect::Mysql.begins_with(statement.sql, &QUERIES)
}

/// For a statement whose columns would not tell. Goes by the bare text, so no comment hides it.
fn may_write_a_file(sql: &str) -> bool {
    let sql = sql.to_ascii_lowercase();
    sql.contains("outfile") || sql.contains("dumpfile")
}

/// The privilege on the whole server, among the `grants` that it lists, that reaches its files or
/// lets a stored function change its settings.
pub(super) fn privilege<'a>(grants: impl Iterator<Item = &'a str>) -> Option<String> {
    let global = grants.filter_map(|grant| grant.strip_prefix("GRANT ")?.split_once(" ON *.* TO "));
    let mut names = global.flat_map(|(names, _)| names.split(',').map(str::trim));
    let found = names.find(|name| matches!(*name, "ALL PRIVILEGES" | "FILE" | "SUPER"))?;
    Some(format!("has {found} on the whole server"))
}
