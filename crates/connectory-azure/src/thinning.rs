//! Reads a reply of any size in bounded memory, by thinning its long arrays as they arrive.
//!
//! Stopping early would be simpler, but a log query reports partial failure after its rows. So the
//! whole reply is scanned, and only what is kept is parsed.

use std::collections::VecDeque;

use connectory_json::Marks;
use connectory_toolkit::{Body, Effect, Exchange, ToolError};
use http_body_util::BodyExt;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::call::{parse, too_large};

/// Azure's own limit is about 100 MiB.
const LARGEST_REPLY: usize = 256 << 20;
/// For all that is kept. Items may take half of it.
const LARGEST_OUTLINE: usize = 8 << 20;

/// Which arrays to thin, and what to keep of each.
#[derive(Clone, Copy)]
pub(crate) struct Thinning {
    /// The member's name with its quotes and colon: `"rows":`.
    pub(crate) member: &'static str,
    /// How many objects and arrays enclose the array.
    pub(crate) depth: usize,
    pub(crate) keep: Keep,
    pub(crate) items: usize,
    pub(crate) bytes: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Keep {
    First,
    Last,
}

/// What stands in the place of a thinned array.
#[derive(Deserialize)]
pub(crate) struct Thinned {
    pub(crate) total: usize,
    pub(crate) items: Vec<Value>,
}

pub(crate) async fn read_thinned<T: DeserializeOwned>(
    mut body: Body,
    thinning: Thinning,
) -> Result<T, ToolError> {
    let mut thinner = Thinner::new(thinning);
    let mut read = 0;
    while let Some(frame) = body.frame().await {
        let frame = frame.map_err(|error| Exchange::new(Effect::Read).failed(error))?;
        let Ok(data) = frame.into_data() else { continue };
        read += data.len();
        if read > LARGEST_REPLY {
            return Err(too_large(LARGEST_REPLY));
        }
        thinner.feed(&data)?;
    }
    parse(&thinner.outline)
}

struct Thinner {
    thinning: Thinning,
    marks: Marks,
    depth: usize,
    /// The reply so far, with its arrays thinned.
    outline: Vec<u8>,
    /// Present while inside an array that is being thinned.
    array: Option<Array>,
}

impl Thinner {
    fn new(thinning: Thinning) -> Self {
        Self { thinning, marks: Marks::default(), depth: 0, outline: Vec::new(), array: None }
    }

    fn feed(&mut self, chunk: &[u8]) -> Result<(), ToolError> {
        let (mut taken, mut position) = (0, 0);
        while let Some(at) = self.marks.find(chunk, position) {
            position = at + 1;
            let (mark, depth) = (chunk[at], self.depth);
            match mark {
                b'[' | b'{' => self.depth += 1,
                b']' | b'}' => self.depth = depth.saturating_sub(1),
                _ => {}
            }
            if let Some(array) = &mut self.array {
                if depth == self.thinning.depth + 1 && matches!(mark, b',' | b']' | b'}') {
                    array.extend(&chunk[taken..at]);
                    array.end_item();
                    taken = position;
                    if mark != b',' {
                        array.write(&mut self.outline);
                        self.array = None;
                    }
                }
            } else if mark == b'[' && depth == self.thinning.depth {
                self.copy(&chunk[taken..at])?;
                taken = at;
                if self.is_at_member() {
                    let room = (LARGEST_OUTLINE / 2).saturating_sub(self.outline.len());
                    let bytes = self.thinning.bytes.min(room);
                    self.array = Some(Array::new(Thinning { bytes, ..self.thinning }));
                    taken = position;
                }
            }
        }
        match &mut self.array {
            Some(array) => array.extend(&chunk[taken..]),
            None => self.copy(&chunk[taken..])?,
        }
        Ok(())
    }

    fn copy(&mut self, bytes: &[u8]) -> Result<(), ToolError> {
        if self.outline.len() + bytes.len() > LARGEST_OUTLINE {
            return Err(too_large(LARGEST_OUTLINE));
        }
        self.outline.extend_from_slice(bytes);
        Ok(())
    }

    fn is_at_member(&self) -> bool {
        let latest = self.outline.iter().rev().copied().filter(|b| !b.is_ascii_whitespace());
        latest.take(self.thinning.member.len()).eq(self.thinning.member.bytes().rev())
    }
}

/// The kept items are always an unbroken run from one end.
struct Array {
    thinning: Thinning,
    kept: VecDeque<Vec<u8>>,
    kept_bytes: usize,
    total: usize,
    /// The item that is arriving. A byte past the allowance is enough to rule it out.
    item: Vec<u8>,
}

impl Array {
    fn new(thinning: Thinning) -> Self {
        Self { thinning, kept: VecDeque::new(), kept_bytes: 0, total: 0, item: Vec::new() }
    }

    fn is_closed(&self) -> bool {
        self.thinning.keep == Keep::First && self.kept.len() < self.total
    }

    fn extend(&mut self, bytes: &[u8]) {
        let bytes = if self.item.is_empty() { bytes.trim_ascii_start() } else { bytes };
        let allowance = if self.is_closed() { 0 } else { self.thinning.bytes };
        let room = allowance + 1 - self.item.len();
        self.item.extend_from_slice(&bytes[..bytes.len().min(room)]);
    }

    fn end_item(&mut self) {
        if self.item.is_empty() {
            return;
        }
        if !self.is_closed() {
            self.kept_bytes += self.item.len();
            self.kept.push_back(std::mem::take(&mut self.item));
        }
        self.total += 1;
        while self.kept.len() > self.thinning.items || self.kept_bytes > self.thinning.bytes {
            let dropped = match self.thinning.keep {
                Keep::First => self.kept.pop_back(),
                Keep::Last => self.kept.pop_front(),
            };
            // Its buffer serves the next item.
            self.item = dropped.unwrap_or_default();
            self.kept_bytes -= self.item.len();
        }
        self.item.clear();
    }

    fn write(&mut self, outline: &mut Vec<u8>) {
        outline.extend(format!(r#"{{"total":{},"items":["#, self.total).bytes());
        outline.extend(self.kept.make_contiguous().join(&b','));
        outline.extend(b"]}");
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    fn item() -> impl Strategy<Value = Value> {
        let text = r#"[\[\]{},:"\\ aé\n]{0,6}"#.prop_map(Value::from);
        let leaf = prop_oneof![text, any::<i16>().prop_map(Value::from), Just(Value::Null)];
        leaf.prop_recursive(3, 8, 3, |inner| {
            let list = prop::collection::vec(inner, 0..3).prop_map(Value::from);
            prop_oneof![list.clone(), list.prop_map(|rows| json!({"rows": rows}))]
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(5),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn thinning_keeps_one_end_and_all_else_however_the_reply_is_split(
            rows in prop::collection::vec(item(), 0..8),
            other in item(),
            (items, bytes, chunk) in (0..9_usize, 0..80_usize, 1..40_usize),
            (from_start, pretty) in any::<(bool, bool)>(),
        ) {
            let reply = json!({"before": [other], "rows": rows, "after": other});
            let text = if pretty { format!("{reply:#}") } else { reply.to_string() };
            let bytes = if pretty { text.len() } else { bytes };
            let keep = if from_start { Keep::First } else { Keep::Last };
            let mut thinner = Thinner::new(Thinning { member: r#""rows":"#, depth: 1, keep, items, bytes });
            text.as_bytes().chunks(chunk).try_for_each(|chunk| thinner.feed(chunk)).unwrap();

            let mut kept = rows.clone();
            let size = |kept: &[Value]| kept.iter().map(|row| row.to_string().len()).sum::<usize>();
            while kept.len() > items || size(&kept) > bytes {
                kept.remove(if from_start { kept.len() - 1 } else { 0 });
            }
            let thinned = json!({"total": rows.len(), "items": kept});
            let expected = json!({"before": [other], "rows": thinned, "after": other});
            prop_assert_eq!(parse::<Value>(&thinner.outline).unwrap(), expected);
        }
    }
}
