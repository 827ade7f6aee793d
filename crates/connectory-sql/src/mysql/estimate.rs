//! How many rows a change would touch.
//!
//! MySQL will not plan a change in a read-only transaction. So the read that finds the same rows is
//! planned in its place.

use std::ops::Range;

use serde_json::Value;

use crate::lexer::{Dialect, Token};
use crate::rows::Table;

const MODIFIERS: [&str; 3] = ["low_priority", "quick", "ignore"];
/// Nothing that follows it can add an option, such as `analyze`.
const EXPLAIN: &str = "EXPLAIN FORMAT=TRADITIONAL SELECT 1 FROM";

/// For an `update` or a `delete from`. Other statements get no estimate.
pub(super) fn plan<'a>(sql: &str, parameters: &[&'a Value]) -> Option<(String, Vec<&'a Value>)> {
    let tokens: Vec<_> = Dialect::Mysql.spans(sql).collect();
    if tokens.iter().any(|(token, _)| *token == Token::ExecutableComment) {
        return None;
    }
    let mut depth = 0_i32;
    let outermost: Vec<_> = (tokens.iter().filter(|(token, _)| {
        depth +=
            i32::from(*token == Token::Symbol(b'(')) - i32::from(*token == Token::Symbol(b')'));
        depth == 0 && !token.is_one_of(&MODIFIERS)
    }))
    .collect();
    let find = |keywords: &[&str]| {
        let found = outermost.iter().find(|(token, _)| token.is_one_of(keywords));
        found.map_or(sql.len(), |(_, span)| span.start)
    };
    // A plan's rows take no account of a limit.
    if find(&["limit", "using"]) < sql.len() {
        return None;
    }
    let end = find(&["order", "returning"]);
    let (tables, filter) = match outermost[..] {
        [(verb, _), (from, span), ..]
            if verb.is_one_of(&["delete"]) && from.is_one_of(&["from"]) =>
        {
            (span.end..end, end..end)
        }
        [(verb, _), (_, span), ..] if verb.is_one_of(&["update"]) => {
            (span.start..find(&["set"]), find(&["where"]).min(end)..end)
        }
        _ => return None,
    };
    let is_kept =
        |span: &Range<usize>| tables.contains(&span.start) || filter.contains(&span.start);
    let placeholders = tokens.iter().filter(|(token, _)| *token == Token::Symbol(b'?'));
    let kept = placeholders.zip(parameters).filter(|((_, span), _)| is_kept(span));
    let kept = kept.map(|(_, value)| *value).collect();
    Some((format!("{EXPLAIN} {} {}", sql.get(tables)?, sql.get(filter)?), kept))
}

/// Each table of the join multiplies the rows by its own, less those that it filters out.
pub(super) fn rows(plan: &Table) -> Option<u64> {
    // MariaDB gives numbers as text.
    let number = |value: &Value| value.as_f64().or_else(|| value.as_str()?.parse().ok());
    let joined = plan.rows.iter().filter(|row| number(plan.cell(row, "id")) == Some(1.0));
    let counts = joined.map(|row| {
        let share = number(plan.cell(row, "filtered")).unwrap_or(100.0) / 100.0;
        Some(number(plan.cell(row, "rows"))? * share)
    });
    counts.reduce(|all, next| Some(all? * next?))?.map(|rows| rows.round() as u64)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_change_becomes_the_read_of_its_rows() {
        let values = [json!(1), json!(2), json!(3)];
        let read = |sql| {
            let (sql, kept) = plan(sql, &values.each_ref())?;
            Some((
                sql.strip_prefix(EXPLAIN)?.split_whitespace().collect::<Vec<_>>().join(" "),
                json!(kept),
            ))
        };
        let update =
            "update ignore t set a = (select ? from u where b), c = ? where d = ? order by e";
        assert_eq!(read(update), Some(("t where d = ?".into(), json!([3]))));
        assert_eq!(read("DELETE FROM t returning ?"), Some(("t".into(), json!([]))));
        for sql in ["delete from t limit 1", "delete t from t join u", "update", "drop table t"] {
            assert_eq!(read(sql), None, "{sql}");
        }
    }
}
