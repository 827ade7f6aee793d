//! Just enough of KQL to tell a query from a command, and to see how far it reaches.

const TIME_UNITS: [(&[&str], f64); 4] = [
    (&["d", "day", "days"], 86_400.0),
    (&["h", "hr", "hrs", "hour", "hours"], 3_600.0),
    (&["m", "min", "minute", "minutes"], 60.0),
    (&["s", "sec", "second", "seconds"], 1.0),
];

/// Functions whose result is a source of data other than the workspace.
const OTHER_SOURCES: [&str; 8] =
    ["workspace", "app", "resource", "adx", "arg", "cluster", "database", "external_table"];
/// Operators and plugins that fetch from wherever their arguments say.
const FETCHERS: [&str; 8] = [
    "externaldata",
    "external_data",
    "http_request",
    "http_request_post",
    "sql_request",
    "mysql_request",
    "postgresql_request",
    "cosmosdb_sql_request",
];

#[derive(Debug, thiserror::Error)]
pub(crate) enum KqlError {
    #[error("it is empty")]
    Empty,
    #[error("control commands and directives, which start with `.` or `#`, are not queries")]
    Command,
    #[error("`set` statements are refused, since they could change the window or the row limit")]
    Set,
}

/// A query that is safe to prefix with a row limit.
pub(crate) struct Query {
    pub(crate) text: String,
    /// The longest time literal, such as `30d`, and its length in seconds.
    pub(crate) longest_span: Option<(String, f64)>,
    /// The first thing in it that reads from elsewhere than the workspace.
    pub(crate) other_source: Option<String>,
}

impl Query {
    pub(crate) fn parse(text: &str) -> Result<Self, KqlError> {
        let text = text.trim_start_matches('\u{feff}');
        let code = code_of(text);
        let mut statements = code.split(';').map(str::trim).filter(|s| !s.is_empty()).peekable();
        statements.peek().ok_or(KqlError::Empty)?;
        for statement in statements {
            if statement.starts_with(['.', '#']) {
                return Err(KqlError::Command);
            }
            if words(statement).next() == Some("set") {
                return Err(KqlError::Set);
            }
        }
        let longest_span = words(&code)
            .flat_map(|word| word.split(".."))
            .filter_map(|word| Some((word, seconds(word)?)))
            .max_by(|a, b| a.1.total_cmp(&b.1))
            .map(|(word, seconds)| (format!("{word:.40}"), seconds));
        Ok(Self { text: text.to_owned(), longest_span, other_source: other_source(&code) })
    }
}

fn other_source(code: &str) -> Option<String> {
    let is_name = |c: char| c.is_alphanumeric() || c == '_';
    let code = code.to_lowercase();
    let called = code.match_indices('(').find_map(|(at, _)| {
        let before = code[..at].trim_end();
        // A name in brackets and quotes, such as `['workspace']`, could be any function's.
        if before.strip_suffix(']').is_some_and(|inside| inside.trim_end().ends_with('"')) {
            return Some("a quoted function name");
        }
        before.rsplit(|c| !is_name(c)).next().filter(|name| OTHER_SOURCES.contains(name))
    });
    called.or_else(|| code.split(|c| !is_name(c)).find(|it| FETCHERS.contains(it))).map(Into::into)
}

fn words(code: &str) -> impl Iterator<Item = &str> {
    code.split(|c: char| !c.is_alphanumeric() && !matches!(c, '_' | '.'))
}

fn seconds(word: &str) -> Option<f64> {
    let (number, unit) = word.split_at(word.find(char::is_alphabetic)?);
    let (_, scale) = TIME_UNITS.iter().find(|(names, _)| names.contains(&unit))?;
    Some(number.parse::<f64>().ok()? * scale)
}

/// The query with a space for each comment, and `"` for each string.
fn code_of(query: &str) -> String {
    let mut code = String::with_capacity(query.len());
    let mut rest = query;
    while let Some(first) = rest.chars().next() {
        let fence = ["```", "~~~"].into_iter().find(|fence| rest.starts_with(fence));
        let (shown, length) = if rest.starts_with("//") {
            (' ', rest.find(['\n', '\r', '\u{2028}', '\u{2029}']).unwrap_or(rest.len()))
        } else if let Some(fence) = fence {
            let end = rest[fence.len()..].find(fence);
            ('"', end.map_or(fence.len(), |end| end + 2 * fence.len()))
        } else if matches!(first, '"' | '\'') {
            ('"', string_length(rest, first))
        } else if rest.starts_with("@\"") || rest.starts_with("@'") {
            ('"', 1 + verbatim_length(&rest[1..]))
        } else {
            (first, first.len_utf8())
        };
        code.push(shown);
        rest = &rest[length..];
    }
    code
}

/// A string that lacks its closing quote ends with its line, so it cannot hide what follows.
fn string_length(text: &str, quote: char) -> usize {
    let mut characters = text.char_indices().skip(1);
    while let Some((at, character)) = characters.next() {
        if character == quote || character == '\n' {
            return at + 1;
        }
        if character == '\\' {
            characters.next();
        }
    }
    text.len()
}

/// A backslash is plain here, and a doubled quote stands for one.
fn verbatim_length(text: &str) -> usize {
    let quote = text.as_bytes()[0];
    let mut bytes = text.bytes().enumerate().skip(1).peekable();
    while let Some((at, byte)) = bytes.next() {
        if byte == b'\n' || (byte == quote && bytes.next_if(|next| next.1 == quote).is_none()) {
            return at + 1;
        }
    }
    text.len()
}
