//! Which tools a request speaks of.
//!
//! One score for the whole request would fill the list with variants of its strongest part. So each
//! clause and each word casts a vote of its own, shared among the tools that could account for it.

use std::collections::{BTreeMap, HashMap};

use crate::chance::{best, keep_highest, share_out};
use crate::focus::Focus;
use crate::outline::{Manner, Outline, Subject};
use crate::request::{Clause, Request, Word};
use crate::vocabulary::{Intent, Role, Term, Vocabulary};

// What a term is worth in each part of a tool.
const IN_HEADING: f32 = 1.0;
const IN_NAME: f32 = 0.7;
const IN_DESCRIPTION: f32 = 0.4;
const IN_TAG: f32 = 0.3;
const IN_ARGUMENT: f32 = 0.2;
const IN_REPLY: f32 = 0.3;
const IN_NESTED_REPLY: f32 = 0.1;
const IN_SUMMARY: f32 = 0.3;
const IN_DETAILS: f32 = 0.2;
const USUAL_DESCRIPTION_TERMS: f32 = 12.0;
/// The most that a word of everyday speech counts as rare.
const EVERYDAY_RARITY: f32 = 0.25;
const SATURATION: f32 = 0.5;
/// How much of a heading its object makes up, however common a word it is.
const OBJECT_SHARE: f32 = 0.35;
/// A name without a path is a word or two, which a request often has by chance.
const BARE_NAME: f32 = 0.4;

// What a word of the request is worth, where it is not taken as it stands.
const AS_SYNONYM: f32 = 0.7;
const AS_VERB_SYNONYM: f32 = 0.4;
const AS_NAME: f32 = 0.25;
const FROM_OTHER_CLAUSE: f32 = 0.3;

// Scores are logarithms of odds. The rarest word, in a heading, adds `RAREST_WORD`.
const RAREST_WORD: f32 = 3.0;
const WHOLE_HEADING: f32 = 4.0;
const PERSONAL: f32 = 0.6;
const RIGHT_WRITE: f32 = 0.6;
const WRONG_WRITE: f32 = -1.4;
const UNASKED_DELETE: f32 = -0.7;

const CONTENDERS: usize = 5;
const VOTE: f32 = 0.9;
const GOOD_MATCH: f32 = 0.5;
/// Common verbs and words like "first" are accounted for by the clause's own vote.
const MINOR_VOTE: f32 = 0.3;
/// A word loses its vote as the claims on it fall below this, against its clause's best tool.
const STRAY_WORD: f32 = 0.5;

// For a step that the request only implies.
const FROM_REQUEST: f32 = 0.3;
/// Such a step is worded as a tool would be, so its best match is more surely right.
const STEP_SHARPNESS: f32 = 1.5;
/// Where no tool has this much of a step's words, the toolbox probably cannot take the step.
const GOOD_COVER: f32 = 0.6;

/// Tools, and how well each matches.
type Matches = Vec<(usize, f32)>;

pub(crate) struct Relevance {
    postings: HashMap<Term, Postings>,
    manners: Vec<Manner>,
}

#[derive(Default)]
struct Postings {
    /// From 0 to 1.
    rarity: f32,
    uses: Vec<Use>,
}

struct Use {
    tool: u32,
    weight: f32,
    /// How much of the tool's title and path the term makes up.
    heading_share: f32,
}

/// What a request's words say of each tool.
pub(crate) struct Reading {
    /// How well the tool fits the request as a whole.
    pub(crate) scores: Vec<f32>,
    /// How likely it is that the request needs the tool.
    pub(crate) chances: Vec<f32>,
}

impl Relevance {
    /// Takes each tool with the terms of its connections' names.
    pub(crate) fn new<'a>(
        tools: impl Iterator<Item = (&'a Outline<'a>, Vec<Term>)>,
        vocabulary: &Vocabulary,
    ) -> Self {
        let mut postings = HashMap::<Term, Postings>::new();
        let (mut manners, mut headings) = (Vec::new(), Vec::new());
        for (tool, (outline, connections)) in (0..).zip(tools) {
            let mut heading = distinct(outline.title.iter().chain(&outline.route.terms));
            for (term, weight) in weights(outline, &heading, &connections) {
                let weight = weight * (1.0 + SATURATION) / (weight + SATURATION);
                let uses = &mut postings.entry(term).or_default().uses;
                uses.push(Use { tool, weight, heading_share: 0.0 });
            }
            heading.retain(|&term| !vocabulary.plays(term, Role::Verb(Intent::Read)));
            headings.push((heading, outline.object));
            manners.push(outline.manner);
        }
        let idf = |uses: f32| (manners.len() as f32 / (uses + 0.5)).ln_1p();
        for (term, Postings { rarity, uses }) in &mut postings {
            let count: f32 = uses.iter().map(|used| used.weight.min(1.0)).sum();
            *rarity = idf(count.max(1.0)) / idf(1.0);
            if vocabulary.plays(*term, Role::Everyday) {
                *rarity = rarity.min(EVERYDAY_RARITY);
            }
        }
        let totals: Vec<f32> = headings
            .iter()
            .map(|(heading, _)| heading.iter().map(|term| postings[term].rarity).sum())
            .collect();
        for (term, Postings { rarity, uses }) in &mut postings {
            for used in uses {
                let (heading, object) = &headings[used.tool as usize];
                if heading.contains(term) {
                    used.heading_share = (1.0 - OBJECT_SHARE) * *rarity
                        / totals[used.tool as usize]
                        + OBJECT_SHARE * f32::from(*object == Some(*term));
                    if !manners[used.tool as usize].has_path {
                        used.heading_share *= BARE_NAME;
                    }
                }
            }
        }
        Self { postings, manners }
    }

    /// `priors` are what is known of each tool's score before any word is matched.
    pub(crate) fn read(
        &self,
        request: &Request,
        mut priors: Vec<f32>,
        focus: &Focus,
        vocabulary: &Vocabulary,
    ) -> Reading {
        self.favour_headings(request.words(), vocabulary, &mut priors);
        for (prior, manner) in priors.iter_mut().zip(&self.manners) {
            if request.personal && manner.subject != Subject::Anything {
                *prior += PERSONAL;
            }
        }
        let matches: BTreeMap<Term, Matches> =
            request.words().map(|word| (word.term, self.matches(word, vocabulary))).collect();
        let whole = self.total(matches.values());
        focus.favour(matches.values().map(Vec::as_slice), &mut priors);
        let mut chances = vec![0.0; self.manners.len()];
        for clause in &request.clauses {
            // The clause's own words count in full, the others' in part.
            let mut odds = self.total(clause.words.iter().map(|word| &matches[&word.term]));
            let tools: Vec<_> = (0..odds.len()).filter(|&tool| odds[tool] > 0.0).collect();
            for &tool in &tools {
                let words = odds[tool] + FROM_OTHER_CLAUSE * (whole[tool] - odds[tool]);
                odds[tool] =
                    RAREST_WORD * words + priors[tool] + agreement(clause, &self.manners[tool]);
            }
            // Against the best, so that nothing overflows.
            let top = tools.iter().map(|&tool| odds[tool]).fold(0.0, f32::max);
            tools.iter().for_each(|&tool| odds[tool] = (odds[tool] - top).exp());

            let (obeying, others): (Matches, Matches) = tools
                .iter()
                .map(|&tool| (tool, odds[tool]))
                .partition(|&(tool, _)| obeys(clause, &self.manners[tool]));
            share_out(&mut chances, VOTE, if obeying.is_empty() { &others } else { &obeying });
            for &Word { term, .. } in &clause.words {
                let matches = &matches[&term];
                let claims: Matches =
                    matches.iter().map(|&(tool, fit)| (tool, fit * odds[tool])).collect();
                let credit = self.credit(&claims);
                share_out(&mut chances, credit * vote(term, matches, vocabulary), &claims);
            }
        }
        for (step, chance) in &request.implied {
            let (cover, claims) = self.claims_to_step(step, &whole, &priors, vocabulary);
            share_out(&mut chances, chance * (cover / GOOD_COVER).min(1.0).powi(2), &claims);
        }
        let scores = whole.iter().zip(priors).map(|(words, prior)| RAREST_WORD * words + prior);
        Reading { scores: scores.collect(), chances }
    }

    /// How much of its vote a word keeps. Tools without a path are described in free prose, which
    /// some word of a long request will match by chance, so those must also fit the clause.
    fn credit(&self, claims: &Matches) -> f32 {
        let strongest = claims.iter().max_by(|(_, a), (_, b)| a.total_cmp(b));
        if strongest.is_none_or(|&(tool, _)| self.manners[tool].has_path) {
            return 1.0;
        }
        let claimed: f32 = claims.iter().map(|&(_, claim)| claim).sum();
        claimed / (claimed + STRAY_WORD)
    }

    /// The share of an implied step's words that its best tool has, and each tool's claim to it.
    fn claims_to_step(
        &self,
        step: &Clause,
        whole: &[f32],
        priors: &[f32],
        vocabulary: &Vocabulary,
    ) -> (f32, Matches) {
        let matches = Vec::from_iter(step.words.iter().map(|&word| self.matches(word, vocabulary)));
        let fits = self.total(matches.iter());
        let mut headings = vec![0.0; fits.len()];
        self.favour_headings(step.words.iter().copied(), vocabulary, &mut headings);
        let score = |tool: usize| {
            let by_request = FROM_REQUEST * (RAREST_WORD * whole[tool] + priors[tool]);
            RAREST_WORD * fits[tool]
                + headings[tool]
                + by_request
                + agreement(step, &self.manners[tool])
        };
        let tools = (0..fits.len()).filter(|&tool| fits[tool] > 0.0);
        let mut claims: Matches = tools.map(|tool| (tool, score(tool))).collect();
        let top = claims.iter().map(|&(_, score)| score).fold(0.0, f32::max);
        claims.iter_mut().for_each(|(_, claim)| *claim = (STEP_SHARPNESS * (*claim - top)).exp());

        let rarity = |word: &Word| self.postings.get(&word.term).map_or(1.0, |it| it.rarity);
        let all = step.words.iter().map(rarity).sum::<f32>() + step.unknown_words as f32;
        (fits.iter().copied().fold(0.0, f32::max) / all, claims)
    }

    /// The likeliest tool that does what the request first asks, or failing that the likeliest.
    pub(crate) fn best_match(&self, request: &Request, chances: &[f32]) -> Option<usize> {
        let clause = request.clauses.first()?;
        let likely = best(chances, CONTENDERS);
        let obeying = likely.iter().find(|&&tool| obeys(clause, &self.manners[tool]));
        obeying.or(likely.first()).copied()
    }

    /// Favours the tools whose title and path say nothing that the request does not.
    fn favour_headings(
        &self,
        words: impl Iterator<Item = Word>,
        vocabulary: &Vocabulary,
        scores: &mut [f32],
    ) {
        let mut said = BTreeMap::<Term, f32>::new();
        for (term, worth) in words.flat_map(|word| meanings(word, vocabulary)) {
            let best = said.entry(term).or_default();
            *best = best.max(worth);
        }
        for (term, worth) in said {
            for used in self.postings.get(&term).iter().flat_map(|postings| &postings.uses) {
                scores[used.tool as usize] += WHOLE_HEADING * worth * used.heading_share;
            }
        }
    }

    fn matches(&self, word: Word, vocabulary: &Vocabulary) -> Matches {
        let mut matches = Vec::new();
        // A rare synonym of a common word is no better evidence than the word.
        let ceiling = self.postings.get(&word.term).map_or(1.0, |own| own.rarity);
        for (term, worth) in meanings(word, vocabulary) {
            let Some(Postings { rarity, uses }) = self.postings.get(&term) else { continue };
            let worth = worth * rarity.min(ceiling);
            matches.extend(uses.iter().map(|used| (used.tool as usize, used.weight * worth)));
        }
        keep_highest(&mut matches);
        matches
    }

    fn total<'a>(&self, matches: impl Iterator<Item = &'a Matches>) -> Vec<f32> {
        let mut total = vec![0.0; self.manners.len()];
        matches.flatten().for_each(|&(tool, fit)| total[tool] += fit);
        total
    }
}

/// The size of a word's vote, which is small if no tool matches the word well.
fn vote(term: Term, matches: &Matches, vocabulary: &Vocabulary) -> f32 {
    let best = matches.iter().map(|&(_, fit)| fit).fold(0.0, f32::max);
    let is_minor = vocabulary.plays(term, Role::Picks) || !vocabulary.intents(term).is_empty();
    (best / GOOD_MATCH).min(1.0) * if is_minor { MINOR_VOTE } else { VOTE }
}

fn obeys(clause: &Clause, manner: &Manner) -> bool {
    if clause.intents.is_empty() {
        clause.verb.is_some() && manner.verbs.contains(&clause.verb)
    } else {
        clause.intents.meets(manner.intents)
    }
}

/// Any request may need reads, but only the writes that it asks for.
fn agreement(clause: &Clause, manner: &Manner) -> f32 {
    if manner.reads() {
        0.0
    } else if obeys(clause, manner) {
        RIGHT_WRITE
    } else if !clause.intents.is_empty() {
        WRONG_WRITE
    } else if manner.intents.is_only(Intent::Delete) {
        UNASKED_DELETE
    } else {
        0.0
    }
}

/// The terms that a word may stand for, with their worth.
fn meanings(word: Word, vocabulary: &Vocabulary) -> impl Iterator<Item = (Term, f32)> {
    let (worth, synonyms) =
        if word.in_name { (AS_NAME, &[][..]) } else { (1.0, vocabulary.synonyms(word.term)) };
    let is_verb = !vocabulary.intents(word.term).is_empty();
    let as_synonym = if is_verb { AS_VERB_SYNONYM } else { AS_SYNONYM };
    synonyms.iter().map(move |&term| (term, as_synonym)).chain([(word.term, worth)])
}

fn weights(outline: &Outline, heading: &[Term], connections: &[Term]) -> BTreeMap<Term, f32> {
    let reply = |depth| {
        let fields = outline.reply_fields.iter().filter(move |field| field.depth == depth);
        fields.flat_map(|field| &field.terms)
    };
    let top = distinct(reply(0));
    let nested = distinct(reply(1).filter(|term| top.binary_search(term).is_err()));
    let arguments =
        outline.arguments.iter().flat_map(|argument| argument.name.iter().chain(&argument.choices));
    let details = outline.details.iter().filter(|term| !outline.description.contains(term));
    let length = (outline.description.len() as f32 / USUAL_DESCRIPTION_TERMS).max(0.7);
    let mut weights = BTreeMap::new();
    for (terms, weight) in [
        (distinct(heading.iter().chain(connections)), IN_HEADING),
        (distinct(outline.name.iter().filter(|term| !heading.contains(term))), IN_NAME),
        (distinct(&outline.description), IN_DESCRIPTION * 2.0 / (1.0 + length)),
        (distinct(outline.summary.iter().filter(|term| !heading.contains(term))), IN_SUMMARY),
        (distinct(details), IN_DETAILS),
        (distinct(&outline.tags), IN_TAG),
        (distinct(arguments), IN_ARGUMENT),
        (top, IN_REPLY),
        (nested, IN_NESTED_REPLY),
    ] {
        for term in terms {
            *weights.entry(term).or_default() += weight;
        }
    }
    weights
}

fn distinct<'a>(terms: impl IntoIterator<Item = &'a Term>) -> Vec<Term> {
    let mut terms: Vec<_> = terms.into_iter().copied().collect();
    terms.sort_unstable();
    terms.dedup();
    terms
}
