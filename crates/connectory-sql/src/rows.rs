//! A result, written as JSON while it arrives, and stopped at a whole row.

use std::io::{self, Write};
use std::sync::Arc;

use connectory_toolkit::{Content, Meter, Reply, Transport};
use serde::Deserialize;
use serde_json::Value;

/// Room for whatever follows the rows.
const ENDING_BYTES: usize = 100;
const COUNTED_AT_ONCE: usize = 64 << 10;
/// Past this, a reader that keeps numbers as doubles would change an integer.
const LARGEST_SAFE_INTEGER: u64 = (1 << 53) - 1;

#[derive(Clone)]
pub(crate) struct Rows {
    json: Json,
    limit: usize,
    meter: Option<Arc<dyn Meter>>,
    /// How many bytes the meter has been told of, or are too few to tell of.
    counted: usize,
    shown: u64,
    /// What to tell the agent about the rows that were left out, if any were.
    cut: Option<&'static str>,
    pub affected: Option<u64>,
    pub last_insert_id: Option<u64>,
}

impl Rows {
    pub(crate) fn new(limit: usize) -> Self {
        Self {
            json: Json(Vec::new()),
            limit,
            meter: None,
            counted: COUNTED_AT_ONCE,
            shown: 0,
            cut: None,
            affected: None,
            last_insert_id: None,
        }
    }

    pub(crate) fn counted_by(self, transport: &dyn Transport) -> Self {
        Self { meter: (self.limit > self.counted).then(|| transport.meter()).flatten(), ..self }
    }

    pub(crate) fn limit(&self) -> usize {
        self.limit
    }

    /// Starts the result, from the name and type of each column.
    pub(crate) fn columns<'a>(&mut self, columns: impl IntoIterator<Item = (&'a str, &'a str)>) {
        self.json.0.clear();
        self.json.0.reserve(2048);
        self.json.raw(r#"{"columns":["#);
        for (name, kind) in columns {
            self.json.raw(r#"{"name":"#).string(name).raw(r#","type":"#).string(kind).raw("},");
        }
        self.json.end_list().raw(r#","rows":["#);
    }

    /// Adds the row that `write` makes, in which each value is followed by a comma, if it fits.
    pub(crate) fn push(
        &mut self,
        write: impl FnOnce(&mut Json) -> io::Result<()>,
    ) -> io::Result<()> {
        if self.is_cut() {
            return Ok(());
        }
        let start = self.json.0.len();
        write(self.json.raw("["))?;
        self.json.end_list().raw(",");
        if self.json.0.len() + ENDING_BYTES > self.limit {
            self.json.0.truncate(start);
            self.overflow();
        } else if !self.has_memory() {
            self.json.0.truncate(start);
            self.cut("More rows follow than the server has memory for now. Try again shortly.");
        } else {
            self.shown += 1;
        }
        Ok(())
    }

    fn has_memory(&mut self) -> bool {
        let Some(meter) = self.meter.as_ref().filter(|_| self.json.0.len() > self.counted) else {
            return true;
        };
        let after = self.json.0.len() + COUNTED_AT_ONCE;
        meter.count(std::mem::replace(&mut self.counted, after), after)
    }

    /// Notes a row for which there is no room.
    pub(crate) fn overflow(&mut self) {
        self.cut(match self.shown {
            0 => "The first row alone is over the reply's limit. Select fewer or shorter values.",
            _ => {
                "More rows follow than the reply's limit has room for. Filter or aggregate them, \
                 select fewer columns, or read on with `order by` and `offset`."
            }
        });
    }

    pub(crate) fn cut(&mut self, hint: &'static str) {
        self.cut.get_or_insert(hint);
    }

    pub(crate) fn is_cut(&self) -> bool {
        self.cut.is_some()
    }

    pub(crate) fn into_reply(self) -> Reply {
        let changed = "The change was made whole, so do not run it again. Some of the rows that it \
                       returned are left out.";
        let cut = self.cut.map(|hint| if self.affected.is_some() { changed } else { hint });
        let (shown, limit) = (self.shown, self.limit);
        let mut reply = Reply::of(Content::Json(self.finish()));
        if let Some(hint) = cut {
            let hint = format!("{hint} Rows shown: {shown}. Limit: {limit} bytes.");
            reply.notes.extend([("truncated".into(), true.into()), ("hint".into(), hint.into())]);
        }
        reply
    }

    /// The result of a statement of our own, to be read here.
    pub(crate) fn into_table(self) -> io::Result<Table> {
        Ok(serde_json::from_str(&self.finish())?)
    }

    fn finish(mut self) -> String {
        if self.json.0.is_empty() {
            self.columns([]);
        }
        self.json.end_list();
        if let Some(count) = self.affected {
            self.json.raw(r#","rows_affected":"#).unsigned(count);
        }
        if let Some(id) = self.last_insert_id {
            self.json.raw(r#","last_insert_id":"#).unsigned(id);
        }
        self.json.raw(if self.cut.is_some() { r#","truncated":true}"# } else { "}" });
        String::from_utf8(self.json.0)
            .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
    }
}

#[derive(Deserialize)]
pub(crate) struct Table {
    pub columns: Vec<Column>,
    pub rows: Vec<Vec<Value>>,
    #[serde(default)]
    pub truncated: bool,
}

#[derive(Deserialize)]
pub(crate) struct Column {
    pub name: String,
}

impl Table {
    /// A row's value in the column of this name, or null.
    pub(crate) fn cell<'a>(&self, row: &'a [Value], name: &str) -> &'a Value {
        let position = self.columns.iter().position(|column| column.name == name);
        position.and_then(|position| row.get(position)).unwrap_or(&Value::Null)
    }

    pub(crate) fn first(&self, name: &str) -> &Value {
        self.rows.first().map_or(&Value::Null, |row| self.cell(row, name))
    }
}

/// JSON under construction.
#[derive(Default, Clone)]
pub(crate) struct Json(pub Vec<u8>);

impl Json {
    pub(crate) fn raw(&mut self, json: impl AsRef<[u8]>) -> &mut Self {
        self.0.extend_from_slice(json.as_ref());
        self
    }

    pub(crate) fn display(&mut self, json: impl std::fmt::Display) -> &mut Self {
        write!(self.0, "{json}").expect("a vector takes any bytes");
        self
    }

    pub(crate) fn string(&mut self, text: &str) -> &mut Self {
        json_escape_simd::escape_into(text, &mut self.0);
        self
    }

    pub(crate) fn text(&mut self, bytes: &[u8]) -> &mut Self {
        match str::from_utf8(bytes) {
            Ok(text) => self.string(text),
            Err(_) => self.string(&String::from_utf8_lossy(bytes)),
        }
    }

    pub(crate) fn signed(&mut self, value: i64) -> &mut Self {
        let quote = if value.unsigned_abs() > LARGEST_SAFE_INTEGER { "\"" } else { "" };
        self.raw(quote).display(value).raw(quote)
    }

    pub(crate) fn unsigned(&mut self, value: u64) -> &mut Self {
        let quote = if value > LARGEST_SAFE_INTEGER { "\"" } else { "" };
        self.raw(quote).display(value).raw(quote)
    }

    /// An integer that the database has written out.
    pub(crate) fn digits(&mut self, digits: &[u8]) -> &mut Self {
        if digits.len() < 16 && matches!(digits, [b'-' | b'1'..=b'9', ..] | [b'0']) {
            return self.raw(digits);
        }
        match str::from_utf8(digits).ok().and_then(|text| text.parse().ok()) {
            Some(value) => self.signed(value),
            None => self.text(digits),
        }
    }

    /// A float that the database has written out. JSON has no `NaN` or `Infinity`.
    pub(crate) fn float(&mut self, text: &[u8]) -> &mut Self {
        if text.last().is_some_and(u8::is_ascii_digit) { self.raw(text) } else { self.text(text) }
    }

    /// Closes a list whose items each end in a comma.
    pub(crate) fn end_list(&mut self) -> &mut Self {
        self.0.pop_if(|last| *last == b',');
        self.raw("]")
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn a_result_stops_at_a_whole_row_where_memory_runs_out() {
        struct Half;
        impl Meter for Half {
            fn count(&self, _: usize, after: usize) -> bool {
                after < 500_000
            }
        }
        let mut rows = Rows { meter: Some(Arc::new(Half)), ..Rows::new(1_000_000) };
        rows.columns([("a", "text")]);
        for _ in 0..900 {
            let write = |json: &mut Json| {
                json.string(&"x".repeat(995)).raw(",");
                Ok(())
            };
            rows.push(write).unwrap();
        }
        let table = rows.into_table().unwrap();
        assert!(table.truncated && (400..500).contains(&table.rows.len()), "{}", table.rows.len());
    }

    #[test]
    fn a_change_whose_rows_are_cut_is_not_to_be_run_again() {
        let mut rows = Rows { affected: Some(9), ..Rows::new(1000) };
        rows.overflow();
        assert!(rows.into_reply().notes["hint"].as_str().unwrap().contains("do not run it again"));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_result_is_its_first_whole_rows_within_the_limit(
            values in prop::collection::vec(".{0,40}", 0..20),
            limit in 200_usize..900,
        ) {
            let mut rows = Rows::new(limit);
            rows.columns([("a", "text")]);
            for value in &values {
                rows.push(|json| { json.string(value).raw(","); Ok(()) }).unwrap();
            }
            (rows.affected, rows.last_insert_id) = (Some(u64::MAX), Some(u64::MAX));
            let json = rows.finish();
            let table: Table = serde_json::from_str(&json).unwrap();
            prop_assert!(json.len() <= limit);
            prop_assert_eq!(table.truncated, table.rows.len() < values.len());
            prop_assert!(table.rows.iter().zip(&values).all(|(row, value)| row[0] == **value));
        }
    }
}
