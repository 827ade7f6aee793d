//! Reading a request: its clauses, what each asks for, and whether it names something to look up.

use std::collections::HashSet;

use crate::glossary::glossed;
use crate::implications::implied_steps;
use crate::vocabulary::{Intent, Intents, Role, Term, Vocabulary, is_among, is_filler};
use crate::words::{parts, runs};

// Whatever lies past these limits is ignored, which bounds the cost of a search.
pub(crate) const QUERY_BYTES: usize = 2000;
const WORDS: usize = 64;
const CLAUSES: usize = 12;

const QUESTIONS: &str = "what which who when where how is are does did has have";

// How sure it is that a request names something.
const UNKNOWN_NAME: f32 = 1.0;
const CAPITALISED_WORD: f32 = 0.6;
const UNKNOWN_WORD: f32 = 0.3;

/// The terms that a toolbox has a use of its own for.
pub(crate) struct Names {
    /// Of its connections' names, which are not things to look up.
    pub(crate) connections: HashSet<Term>,
    /// Of the titles and paths of its tools that have paths.
    pub(crate) operations: HashSet<Term>,
}

#[derive(Default)]
pub(crate) struct Request {
    pub(crate) clauses: Vec<Clause>,
    /// The steps that it needs without naming them, each with its chance.
    pub(crate) implied: Vec<(Clause, f32)>,
    /// From 0 to 1, how likely it is that something must be found by its name.
    pub(crate) naming: f32,
    /// Whether it speaks of the caller or the caller's things.
    pub(crate) personal: bool,
}

#[derive(Default)]
pub(crate) struct Clause {
    pub(crate) words: Vec<Word>,
    /// Its first word, which in an order is the verb.
    pub(crate) verb: Option<Term>,
    /// How many of its words no tool uses.
    pub(crate) unknown_words: usize,
    /// Empty if its verb is no common one.
    pub(crate) intents: Intents,
}

#[derive(Clone, Copy)]
pub(crate) struct Word {
    pub(crate) term: Term,
    /// The words of "The Dark Side of the Moon" say little about tools.
    pub(crate) in_name: bool,
}

struct Token<'a> {
    text: &'a str,
    quoted: bool,
    in_identifier: bool,
    opens: Option<Opening>,
}

#[derive(Clone, Copy, PartialEq)]
enum Opening {
    Sentence,
    Clause,
}

impl Request {
    pub(crate) fn read(query: &str, vocabulary: &Vocabulary, names: &Names) -> Self {
        let (query, connections) = (glossed(query, QUERY_BYTES), &names.connections);
        let names_operation = |stem: &str| {
            vocabulary.find_stem(stem).is_some_and(|term| names.operations.contains(&term))
        };
        let implied =
            implied_steps(&query, names_operation).into_iter().filter_map(|(step, chance)| {
                let clause = Self::as_said(step, vocabulary, connections).clauses.pop()?;
                Some((clause, chance))
            });
        Self { implied: implied.collect(), ..Self::as_said(&query, vocabulary, connections) }
    }

    fn as_said(query: &str, vocabulary: &Vocabulary, connections: &HashSet<Term>) -> Self {
        let tokens = tokens(query, vocabulary);
        // Capitals mean nothing in a heading such as "List Pull Requests".
        let is_heading = tokens.iter().all(|token| {
            is_filler(token.text)
                || token.text.starts_with(char::is_uppercase)
                    && vocabulary.find(token.text).is_some()
        });
        let mut request = Self::default();
        let mut clause = Clause::default();
        for token in tokens {
            if token.opens.is_some() && request.clauses.len() + 1 < CLAUSES {
                request.close(&mut clause);
            }
            // In an order, "a new album" is one to create.
            let creates =
                token.text == "new" && clause.intents.meets(Intents::of(&[Intent::Create]));
            let term = vocabulary.find(if creates { "create" } else { token.text });
            let in_name = (token.quoted || !is_heading && token.is_capitalised())
                && !term.is_some_and(|term| connections.contains(&term));
            let is_unknown = term.is_none() && !is_filler(token.text);
            request.personal |= is_among(token.text, "i my mine our");
            request.naming = request.naming.max(match (in_name, is_unknown) {
                (true, _) if token.quoted || is_unknown => UNKNOWN_NAME,
                (true, _) => CAPITALISED_WORD,
                (false, true) => UNKNOWN_WORD,
                (false, false) => 0.0,
            });
            let leads = !in_name
                && clause.verb.is_none()
                && clause.intents.is_empty()
                && clause.words.iter().all(|word| word.in_name);
            if leads && is_among(token.text, QUESTIONS) {
                clause.intents = Intents::of(&[Intent::Read]);
                continue;
            }
            clause.unknown_words += usize::from(is_unknown);
            let Some(term) = term else { continue };
            let is_plural = token.text.ends_with('s') && !token.text.ends_with("ss");
            let leads = leads && !is_plural;
            if leads {
                clause.verb = Some(term);
                clause.intents = vocabulary.intents(term);
            }
            let says_nothing = leads && vocabulary.plays(term, Role::Asks);
            let is_new = clause.words.iter().all(|word| word.term != term);
            if !says_nothing && is_new && request.words().count() + clause.words.len() < WORDS {
                clause.words.push(Word { term, in_name });
            }
        }
        request.close(&mut clause);
        request
    }

    pub(crate) fn words(&self) -> impl Iterator<Item = Word> {
        self.clauses.iter().flat_map(|clause| &clause.words).copied()
    }

    fn close(&mut self, clause: &mut Clause) {
        let clause = std::mem::take(clause);
        if !clause.words.is_empty() {
            self.clauses.push(clause);
        }
    }
}

impl Token<'_> {
    fn is_capitalised(&self) -> bool {
        let is_abbreviation = self.text.len() < 4 && !self.text.contains(char::is_lowercase);
        self.text.starts_with(char::is_uppercase)
            && self.opens != Some(Opening::Sentence)
            && !self.in_identifier
            && !is_abbreviation
    }
}

fn tokens<'a>(query: &'a str, vocabulary: &Vocabulary) -> Vec<Token<'a>> {
    const QUOTES: [char; 2] = ['"', '\''];
    let is_known = |word: &str| is_filler(word) || vocabulary.find(word).is_some();
    let mut tokens = Vec::new();
    let mut quoted = false;
    let mut opens = Some(Opening::Sentence);
    // Steps often come one to a line.
    let chunks = query.lines().flat_map(|line| line.split_whitespace().enumerate());
    for (place, chunk) in chunks {
        if place == 0 && !quoted {
            opens = Some(Opening::Sentence);
        }
        let bare = chunk.trim_matches(|c: char| !c.is_ascii_alphanumeric());
        let after = &chunk[chunk.trim_end_matches(|c: char| !c.is_ascii_alphanumeric()).len()..];
        quoted |= chunk.starts_with(QUOTES);
        // `acme/site` and `ann@example.com` are arguments as they stand, unlike `issues/create`.
        let is_value = bare.contains(['/', '@', '.']) && !runs(bare).flat_map(parts).all(is_known);
        if !quoted && is_among(bare, "and then") {
            opens = opens.or(Some(Opening::Clause));
        } else if !is_value {
            for run in runs(bare) {
                let splits = !is_known(run) && parts(run).all(is_known);
                let words = if splits { parts(run).collect() } else { vec![run] };
                tokens.extend(words.into_iter().map(|text| Token {
                    text,
                    quoted,
                    in_identifier: splits,
                    opens: opens.take(),
                }));
            }
        }
        quoted &= !after.contains(QUOTES);
        if !quoted && after.contains(['.', '?', '!']) {
            opens = Some(Opening::Sentence);
        } else if !quoted && after.contains([',', ';']) {
            opens = Some(Opening::Clause);
        }
    }
    tokens
}
