//! Plain Okapi BM25 over each tool's operation id, title and description, to compare against.

use std::collections::HashMap;

use crate::toolbox::Toolbox;

const K1: f64 = 1.2;
const B: f64 = 0.75;

pub(crate) struct Bm25 {
    documents: Vec<Vec<String>>,
    frequencies: HashMap<String, Vec<(usize, f64)>>,
}

impl Bm25 {
    pub(crate) fn new(toolbox: &Toolbox) -> Self {
        let documents: Vec<_> = toolbox
            .texts()
            .map(|text| words(&[text.action, &text.tool.title, &text.tool.description].join(" ")))
            .collect();
        let mut frequencies = HashMap::<String, Vec<(usize, f64)>>::new();
        for (position, document) in documents.iter().enumerate() {
            for word in document {
                let uses = frequencies.entry(word.clone()).or_default();
                match uses.last_mut() {
                    Some((last, count)) if *last == position => *count += 1.0,
                    _ => uses.push((position, 1.0)),
                }
            }
        }
        Self { documents, frequencies }
    }

    pub(crate) fn search(&self, query: &str, limit: usize) -> Vec<usize> {
        let total = self.documents.len() as f64;
        let usual = self.documents.iter().map(Vec::len).sum::<usize>() as f64 / total;
        let mut scores = vec![0.0; self.documents.len()];
        for uses in words(query).iter().filter_map(|word| self.frequencies.get(word)) {
            let idf = ((total - uses.len() as f64 + 0.5) / (uses.len() as f64 + 0.5)).ln_1p();
            for &(position, count) in uses {
                let length = self.documents[position].len() as f64 / usual;
                scores[position] +=
                    idf * count * (K1 + 1.0) / (count + K1 * (1.0 - B + B * length));
            }
        }
        let mut positions: Vec<_> = (0..scores.len()).collect();
        positions.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
        positions.truncate(limit);
        positions
    }
}

fn words(text: &str) -> Vec<String> {
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.map(str::to_lowercase).collect()
}
