//! A manager's statement, with its `:name` placeholders turned into the engine's own.

use connectory_toolkit::unknown;

use crate::lexer::{Dialect, Token, is_in_word};

#[derive(Debug)]
pub(crate) struct NamedStatement {
    pub written: String,
    pub sql: String,
    /// The parameter to bind to each of the engine's placeholders, in order.
    pub bound: Vec<String>,
    /// Where each placeholder ends in `sql` and in `written`, in characters.
    ends: Vec<(usize, usize)>,
}

impl NamedStatement {
    pub(crate) fn new(dialect: Dialect, written: &str, declared: &[&str]) -> Result<Self, String> {
        let (mut sql, mut bound, mut ends) = (String::new(), Vec::<String>::new(), Vec::new());
        let mut copied = 0;
        let tokens: Vec<_> = dialect.spans(written).collect();
        for ((token, span), next) in
            tokens.iter().zip(tokens.iter().skip(1).map(Some).chain([None]))
        {
            let joined = next.filter(|(_, next)| next.start == span.end).map(|(next, _)| *next);
            let name = match (dialect, token, joined) {
                (Dialect::Postgres, Token::Symbol(b'$'), _)
                | (Dialect::Mysql, Token::Symbol(b'?'), _) => {
                    return Err("Write a parameter as `:name`, and give it in `parameters`.".into());
                }
                (_, Token::Symbol(b':'), Some(Token::Word(name))) => name,
                _ => continue,
            };
            // Not the cast in `a::text`, the slices `a[i:j]` and `a[:2]`, or a label.
            let before = written[..span.start].bytes().next_back();
            if before.is_some_and(|it| is_in_word(it) || b":)]'".contains(&it))
                || name.starts_with(|first: char| first.is_ascii_digit())
            {
                continue;
            }
            if !declared.contains(&name) {
                let unknown = unknown("parameter", name, declared);
                return Err(format!("{unknown} Each `:name` needs a schema in `parameters`."));
            }
            sql += &written[copied..span.start];
            copied = span.end + name.len();
            let known = bound.iter().position(|it| it == name);
            if dialect == Dialect::Mysql || known.is_none() {
                bound.push(name.to_owned());
            }
            match dialect {
                Dialect::Postgres => sql += &format!("${}", known.map_or(bound.len(), |it| it + 1)),
                Dialect::Mysql => sql += "?",
            }
            ends.push((sql.chars().count(), written[..copied].chars().count()));
        }
        if let Some(unused) = declared.iter().find(|name| !bound.iter().any(|it| it == *name)) {
            return Err(format!("The statement has no `:{unused}`, though `parameters` has it."));
        }
        sql += &written[copied..];
        Ok(Self { written: written.to_owned(), sql, bound, ends })
    }

    /// Where the manager wrote what the database found at `position`, counting from 1.
    pub(crate) fn written_position(&self, position: usize) -> usize {
        let before = self.ends.iter().rfind(|(end, _)| *end < position);
        before.map_or(position, |(end, written_end)| position - end + written_end)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_placeholder_is_replaced() {
        let written = "select :b::text, ':a', x[i:a], x[:2], :a, :b -- :c";
        let statement = NamedStatement::new(Dialect::Postgres, written, &["a", "b"]).unwrap();
        assert_eq!(statement.sql, "select $1::text, ':a', x[i:a], x[:2], $2, $1 -- :c");
        assert_eq!(statement.bound, ["b", "a"]);
        let statement =
            NamedStatement::new(Dialect::Mysql, "select @v:=:a, :a, '?'", &["a"]).unwrap();
        assert_eq!((&*statement.sql, statement.bound.len()), ("select @v:=?, ?, '?'", 2));
    }

    #[test]
    fn a_position_is_given_in_what_the_manager_wrote() {
        let statement = NamedStatement::new(Dialect::Postgres, "é :long x", &["long"]).unwrap();
        assert_eq!([1, 3, 6].map(|position| statement.written_position(position)), [1, 3, 9]);
    }

    #[test]
    fn placeholders_and_parameters_must_agree() {
        let error = |sql| NamedStatement::new(Dialect::Postgres, sql, &["customer"]).unwrap_err();
        assert!(error("select :custmer").contains("Did you mean `customer`?"));
        assert!(error("select 1").contains("has no `:customer`"));
        assert!(error("select :customer, $2").contains("as `:name`"));
    }
}
