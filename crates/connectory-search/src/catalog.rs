//! Finding a connector by what a person types: whole words, the start of one, or a misspelling.

use std::cmp::Reverse;
use std::collections::HashMap;

use rust_stemmers::{Algorithm, Stemmer};

use crate::words::{folded, parts_and_whole, runs, squeezed};

const QUERY_BYTES: usize = 256;
const QUERY_WORDS: usize = 12;
const FIELD_BYTES: usize = 2000;

pub struct ConnectorText<'a> {
    pub name: &'a str,
    pub title: &'a str,
    pub publisher: &'a str,
    pub description: &'a str,
    /// It comes before the others, unless one of them matches far better.
    pub is_preferred: bool,
}

pub struct CatalogIndex {
    words: Vec<Word>,
    connectors: Vec<Spelling>,
}

/// A connector's name and title, as `squeezed` writes them.
struct Spelling {
    name: Box<str>,
    title: Box<str>,
    is_preferred: bool,
}

struct Word {
    text: Box<str>,
    letters: u32,
    /// The best of the fields in `uses`.
    field: Field,
    uses: Box<[(u32, Field)]>,
}

/// Where a connector has a word, and what that is worth.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Field {
    Description = 2,
    Publisher = 3,
    Name = 12,
}

/// How a word of the catalog resembles a typed one, and what that is worth.
#[derive(Clone, Copy)]
enum Likeness {
    TwoTypos = 2,
    Inside = 3,
    OneTypo = 4,
    Inflection = 6,
    Prefix = 7,
    Same = 10,
}

impl CatalogIndex {
    pub fn new<'a>(connectors: impl IntoIterator<Item = ConnectorText<'a>>) -> Self {
        let mut uses = HashMap::<String, Vec<(u32, Field)>>::new();
        let (mut spellings, mut lower) = (Vec::new(), String::new());
        for (position, connector) in (0..).zip(connectors) {
            let spelling = Spelling {
                name: squeezed(connector.name),
                title: squeezed(connector.title),
                is_preferred: connector.is_preferred,
            };
            // Best field first, since only a word's first use by a connector is kept.
            for (text, field) in [
                (connector.name, Field::Name),
                (connector.title, Field::Name),
                (&spelling.title, Field::Name),
                (connector.publisher, Field::Publisher),
                (connector.description, Field::Description),
            ] {
                let text = folded(text, FIELD_BYTES);
                for word in runs(&text).flat_map(parts_and_whole) {
                    // Most words have been met before, and so need no string of their own.
                    word.clone_into(&mut lower);
                    lower.make_ascii_lowercase();
                    match uses.get_mut(&lower) {
                        Some(uses) if uses.last().is_some_and(|last| last.0 == position) => {}
                        Some(uses) => uses.push((position, field)),
                        None => drop(uses.insert(lower.clone(), vec![(position, field)])),
                    }
                }
            }
            spellings.push(spelling);
        }
        let words = uses.into_iter().map(|(text, uses)| Word {
            letters: letters(&text),
            text: text.into(),
            field: uses.iter().fold(Field::Description, |best, &(_, field)| best.max(field)),
            uses: uses.into(),
        });
        Self { words: words.collect(), connectors: spellings }
    }

    /// The positions of the connectors that match the most words of `text`, best first.
    ///
    /// A blank text matches every connector, in the order given.
    pub fn search(&self, text: &str) -> Vec<usize> {
        let everything = 0..self.connectors.len();
        if text.trim().is_empty() {
            return everything.collect();
        }
        let mut matched = vec![0_u8; self.connectors.len()];
        let mut scores = vec![0_u32; self.connectors.len()];
        let typed = folded(text, QUERY_BYTES).to_ascii_lowercase();
        for word in runs(&typed).take(QUERY_WORDS) {
            for (position, score) in self.scores(word).into_iter().enumerate() {
                matched[position] += u8::from(score > 0);
                scores[position] += score;
            }
        }
        let most = matched.iter().copied().fold(1, u8::max);
        let whole = squeezed(text);
        let mut found: Vec<_> = everything
            .filter(|&position| {
                matched[position] == most || self.connectors[position].is_exactly(&whole)
            })
            .collect();
        let best = found.iter().map(|&position| scores[position]).max().unwrap_or_default();
        found.sort_by_cached_key(|&position| {
            let Spelling { name, title, is_preferred } = &self.connectors[position];
            let leads = *is_preferred && 2 * scores[position] > best;
            let rank = (*name == whole, leads, *title == whole);
            (Reverse((rank, scores[position], title.starts_with(&*whole))), title.len())
        });
        found
    }

    /// Each connector's score for one typed word.
    fn scores(&self, typed: &str) -> Vec<u32> {
        let mut scores = vec![0; self.connectors.len()];
        for (word, likeness, least) in self.words_like(typed) {
            for &(position, field) in word.uses.iter().filter(|(_, field)| *field >= least) {
                let score = &mut scores[position as usize];
                *score = (field as u32 * likeness as u32).max(*score);
            }
        }
        scores
    }

    /// The words that `typed` may stand for, each with the least field in which it counts.
    fn words_like(&self, typed: &str) -> Vec<(&Word, Likeness, Field)> {
        let stemmer = Stemmer::create(Algorithm::English);
        let stem = stemmer.stem(typed);
        // A stem may end in a letter that its word lacks: `company` gives `compani`.
        let root = &stem[..stem.len().saturating_sub(1)];
        let typed_letters = letters(typed);
        let mut alike = Vec::new();
        let mut best = None;
        for word in &self.words {
            let likeness = if *word.text == *typed {
                best = best.max(Some(word.field));
                Likeness::Same
            } else if word.text.starts_with(typed) {
                best = best.max(Some(Field::Description));
                Likeness::Prefix
            } else if root.len() > 1
                && word.text.starts_with(root)
                && stemmer.stem(&word.text) == stem
            {
                Likeness::Inflection
            } else {
                let may_hold = typed.len() > 3 && typed_letters & !word.letters == 0;
                if may_hold && word.field == Field::Name && word.text.contains(typed) {
                    alike.push((word, Likeness::Inside, Field::Name));
                }
                continue;
            };
            alike.push((word, likeness, Field::Description));
        }
        // A word that names a connector is no typo, and any other known word only that of a name.
        let least = match best {
            Some(Field::Name) => return alike,
            Some(_) => Field::Name,
            None => Field::Description,
        };
        let misspelt = self.words.iter().filter(|word| word.field >= least);
        alike.extend(
            misspelt.filter_map(|word| Some((word, word.typos(typed, typed_letters)?, least))),
        );
        alike
    }
}

impl Spelling {
    fn is_exactly(&self, whole: &str) -> bool {
        !whole.is_empty() && (*self.name == *whole || *self.title == *whole)
    }
}

impl Word {
    fn typos(&self, typed: &str, typed_letters: u32) -> Option<Likeness> {
        let allowed = match typed.len().max(self.text.len()) {
            ..4 => 0,
            4..9 => 1,
            9.. => 2,
        };
        // Each typo adds at most one letter and drops at most one, which rules out most words.
        let near = typed.len().abs_diff(self.text.len()) <= allowed
            && (typed_letters & !self.letters).count_ones() as usize <= allowed
            && (self.letters & !typed_letters).count_ones() as usize <= allowed;
        match near.then(|| strsim::osa_distance(typed, &self.text))? {
            1 if allowed >= 1 => Some(Likeness::OneTypo),
            2 if allowed >= 2 => Some(Likeness::TwoTypos),
            _ => None,
        }
    }
}

/// The set of a word's letters, as bits.
fn letters(word: &str) -> u32 {
    word.bytes().fold(0, |set, letter| set | 1 << (letter % 32))
}
