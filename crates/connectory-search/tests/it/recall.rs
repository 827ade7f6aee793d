//! The share of a request's tools that are among the first ten, beside plain BM25.

use connectory_search::ToolIndex;

use crate::baseline::Bm25;
use crate::toolbox::{Entry, Toolbox, data, lines};

/// A request, and the tools that it needs.
type Labelled<'a> = (&'a str, &'a str);

/// The two ways in which a file of requests words each.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Form {
    OwnWords,
    Steps,
}

pub(crate) struct Scorer<'a> {
    toolbox: &'a Toolbox,
    index: ToolIndex,
    baseline: Bm25,
}

impl<'a> Scorer<'a> {
    pub(crate) fn new(toolbox: &'a Toolbox) -> Self {
        Self { toolbox, index: toolbox.index(), baseline: Bm25::new(toolbox) }
    }

    pub(crate) fn score_file(&self, name: &str, form: Form) -> f64 {
        let text = data(&format!("{name}.requests"));
        let requests = lines(&text).map(|line| {
            let (forms, needs) = line.split_once(" => ").unwrap();
            (forms.split(" :: ").nth(form as usize).unwrap(), needs)
        });
        self.score(&format!("{name}, {form:?}"), &Vec::from_iter(requests))
    }

    /// Prints the mean over the requests beside BM25's, and returns it, in per cent.
    pub(crate) fn score(&self, label: &str, requests: &[Labelled<'_>]) -> f64 {
        for name in requests.iter().flat_map(|(_, needs)| needs.split([',', '|'])) {
            assert!(self.toolbox.0.iter().any(|entry| is_named(entry, name.trim())), "no {name}");
        }
        let ours = self.mean(requests, |query| self.index.search(query, 10));
        let bm25 = self.mean(requests, |query| self.baseline.search(query, 10));
        println!("{label} ({}): {ours:.1}%; BM25 {bm25:.1}%", requests.len());
        ours
    }

    fn mean(&self, requests: &[Labelled<'_>], search: impl Fn(&str) -> Vec<usize>) -> f64 {
        let share = |(request, needs): &Labelled<'_>| {
            let found = search(request);
            let is_found = |name| found.iter().any(|&at| is_named(&self.toolbox.0[at], name));
            let met = needs.split(", ").filter(|need| need.split('|').any(is_found));
            met.count() as f64 / needs.split(", ").count() as f64
        };
        100.0 * requests.iter().map(share).sum::<f64>() / requests.len() as f64
    }
}

/// A label is an action, or `connection.action` where several connections have one of that name.
fn is_named(entry: &Entry, label: &str) -> bool {
    label == entry.action || label.split_once('.') == Some((&entry.connection, &entry.action))
}
