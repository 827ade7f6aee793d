//! Finding the tools that a request needs.

use std::collections::{BTreeSet, HashMap};

use connectory_toolkit::{Hints, Tool};
use rust_stemmers::{Algorithm, Stemmer};

use crate::words::{folded, parts, runs};

pub struct ToolText<'a> {
    pub connection: &'a str,
    /// The operation id.
    pub action: &'a str,
    pub tool: &'a Tool,
    pub hints: &'a Hints,
}

pub struct ToolIndex {
    uses: HashMap<String, Vec<usize>>,
    tools: usize,
}

impl ToolIndex {
    pub fn new<'a>(tools: impl IntoIterator<Item = ToolText<'a>>) -> Self {
        let mut index = Self { uses: HashMap::new(), tools: 0 };
        for ToolText { connection, action, tool, hints } in tools {
            let text = [connection, action, &tool.title, &hints.path, &tool.description].join(" ");
            for stem in stems(&text) {
                index.uses.entry(stem).or_default().push(index.tools);
            }
            index.tools += 1;
        }
        index
    }

    /// The positions of at most `limit` tools, best first.
    pub fn search(&self, query: &str, limit: usize) -> Vec<usize> {
        let mut scores = vec![0.0; self.tools];
        for uses in stems(query).iter().filter_map(|stem| self.uses.get(stem)) {
            for &tool in uses {
                scores[tool] += (self.tools as f32 / uses.len() as f32).ln_1p();
            }
        }
        let mut found: Vec<_> = (0..self.tools).filter(|&tool| scores[tool] > 0.0).collect();
        found.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
        found.truncate(limit);
        found
    }
}

fn stems(text: &str) -> BTreeSet<String> {
    let stemmer = Stemmer::create(Algorithm::English);
    let text = folded(text, 500);
    runs(&text).flat_map(parts).map(|word| stemmer.stem(&word.to_lowercase()).into()).collect()
}
