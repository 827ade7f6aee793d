//! The steps behind a request that names only an outcome.
//!
//! "Will I need an umbrella?" shares no word with `get_forecast`. A table leads from such cues to
//! steps in the words that tools use. It knows far less than a language model would, and in return
//! needs no download, takes microseconds and can be read and mended.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::LazyLock;

use crate::chance::raise;
use crate::vocabulary::stem;
use crate::words::{entries, runs};

// How likely it is that a step is needed, on one cue.
const SURE_CUE: f32 = 0.7;
const WEAK_CUE: f32 = 0.3;
const LONGEST_PHRASE: usize = 3;
const STEPS: usize = 12;

/// By cue, its steps and how surely it implies each.
static IMPLIED: LazyLock<HashMap<String, Vec<(&str, f32)>>> = LazyLock::new(|| {
    let mut implied = HashMap::<_, Vec<_>>::new();
    for line in entries(include_str!("implications.txt")) {
        let (cues, steps) = line.split_once(" > ").expect("a line has cues and steps");
        let mut sureness = SURE_CUE;
        for cue in cues.split(' ') {
            if cue == "/" {
                sureness = WEAK_CUE;
                continue;
            }
            let is_words = cue.starts_with(|first: char| first.is_ascii_alphabetic());
            let cue =
                if is_words { Vec::from_iter(runs(cue).map(root)).join(" ") } else { cue.into() };
            implied.entry(cue).or_default().extend(steps.split("; ").map(|step| (step, sureness)));
        }
    }
    implied
});

/// The likeliest steps that folded `query` implies, each with its chance. A word that `names_operation`
/// is no cue, since its tools are found by the word itself and the guesses would crowd them out.
pub(crate) fn implied_steps(
    query: &str,
    names_operation: impl Fn(&str) -> bool,
) -> Vec<(&'static str, f32)> {
    let mut chances = BTreeMap::<&str, f32>::new();
    for cue in cues(query).into_iter().filter(|cue| !names_operation(cue)) {
        for (step, sureness) in IMPLIED.get(&cue).into_iter().flatten() {
            raise(chances.entry(step).or_default(), *sureness);
        }
    }
    let mut steps = Vec::from_iter(chances);
    steps.sort_by(|(_, a), (_, b)| b.total_cmp(a));
    steps.truncate(STEPS);
    steps
}

fn cues(query: &str) -> BTreeSet<String> {
    let (mut cues, mut words) = (BTreeSet::new(), Vec::new());
    for chunk in query.split_whitespace() {
        let chunk = chunk.trim_start_matches(['"', '\'', '(', '`']);
        let bare = chunk.trim_end_matches(|last: char| !last.is_ascii_alphanumeric());
        let kind = match bare.as_bytes() {
            _ if bare.contains("://") || bare.starts_with("www.") => Some("://"),
            [b'#', b'a'..=b'z', ..] => Some("#channel"),
            [b'/' | b'~', ..] | [b'.', b'/', ..] | [_, b':', b'\\', ..] => Some("~"),
            [_, rest @ ..] if rest.contains(&b'@') => Some("@"),
            _ => None,
        };
        cues.extend(kind.map(str::to_owned));
        match kind {
            // A site's name says what it serves.
            Some("://") => words.extend(runs(bare).take(3).skip(1).map(root)),
            Some("@") => {}
            _ => {
                cues.extend(bare.rfind('.').map(|dot| bare[dot..].to_ascii_lowercase()));
                words.extend(runs(bare).filter(|_| kind.is_none()).map(root));
            }
        }
    }
    for length in 1..=LONGEST_PHRASE {
        cues.extend(words.windows(length).map(|phrase| phrase.join(" ")));
    }
    cues
}

/// Fillers count here, since they make phrases such as "how far".
fn root(word: &str) -> String {
    stem(word).unwrap_or_else(|| word.to_ascii_lowercase())
}
