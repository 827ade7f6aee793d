//! What PostgreSQL's read-only transaction does not hold by itself.

use crate::engine::Account;
use crate::failure::Failure;
use crate::lexer::{Dialect, Token};

/// The server lets `ANALYZE`, `CLUSTER`, `COPY … TO` and `PREPARE TRANSACTION`, among others, run
/// in a read-only transaction. Whatever returns rows and is none of those begins with one of these.
const READS: [&str; 6] = ["select", "with", "values", "table", "show", "explain"];

/// The server's functions that run a string as SQL, in which `set_config` could hide.
const EVALUATORS: [&str; 5] =
    ["query_to_xml", "query_to_xmlschema", "query_to_xml_and_xmlschema", "ts_stat", "ts_rewrite"];

pub(super) fn admit_read(sql: &str, account: &Account) -> Result<(), Failure> {
    if !Dialect::Postgres.begins_with(sql, &READS) {
        return Err(Failure::not_a_read(
            "the statement does not begin with `select`, `with`, `values`, `table`, `show` or \
             `explain`",
        ));
    }
    if account.can_lift_read_only && may_lift_read_only(sql) {
        return Err(Failure::not_a_read(
            "before PostgreSQL 16 this statement could switch that off and set a sequence, which \
             no rollback undoes. It would run for an account that has no right to a sequence",
        ));
    }
    Ok(())
}

/// Whether `sql` could reset `transaction_read_only`, which old servers allow at any time.
fn may_lift_read_only(sql: &str) -> bool {
    let tokens: Vec<_> = Dialect::Postgres.tokens(sql).collect();
    let names = |token: &Token<'_>, wanted: &[&str]| match *token {
        Token::Quoted(name) => name.starts_with('"') && wanted.contains(&name.trim_matches('"')),
        word => word.is_one_of(wanted),
    };
    let updates = tokens.iter().any(|token| token.is_one_of(&["update"]));
    (0..tokens.len()).any(|position| match &tokens[position..] {
        [name, Token::Symbol(b'('), Token::Quoted(setting), Token::Symbol(b','), ..]
            if names(name, &["set_config"]) =>
        {
            !setting.starts_with('\'') || setting.to_lowercase().contains("read_only")
        }
        // `U&"…"` can spell any name.
        [u, Token::Symbol(b'&'), Token::Quoted(name), ..] if u.is_one_of(&["u"]) => {
            name.starts_with('"')
        }
        [name, ..] => {
            names(name, &["set_config"])
                || names(name, &EVALUATORS)
                || (updates && names(name, &["pg_settings"]))
        }
        [] => false,
    })
}
