//! Words as numbered stems, with the little English that tool search knows about them.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use rust_stemmers::{Algorithm, Stemmer};

use crate::glossary::glossed;
use crate::words::{NAME_BYTES, parts, parts_and_whole, runs};

/// One group of words that may stand for each other on each line.
const THESAURUS: &str = include_str!("thesaurus.txt");

const FILLERS: &str = "a about also an and any are as at be been being by called can could did do \
    does for from had has have he her him his how i if in into is it its just me mine my named \
    need of on one or our please s she should so some t than that the their them then there these \
    they this those titled to want was we were what when which who whom whose will with would you \
    your";

/// Words of everyday speech. Few tools use one, yet it says little about those that do.
const EVERYDAY: &str = "able actually afterwards again against ago ahead almost along already \
    always among another anybody anyone anything anywhere around away back bad because before \
    behind best better between big bit both bring but came clear come complete couple currently \
    different done down during early easy either else enough especially even ever everybody \
    everyone everything exactly far few figure finally fine full further get go going gone good \
    got great guess half happen hard help here however important include including instead keep \
    kind know last late lately later least less let like likely little ll long look lot make many \
    may maybe mean might more most much must myself near never next nice no nobody not nothing now \
    off often okay old once only other ought out over own part per perhaps possible pretty \
    probably proper provide put quick quite rather re ready real really right said same say see seem \
    several short simple since small somebody someone something somewhere soon sort specific still \
    such sure take tell thank thing think though three through together too try two under until up \
    us use useful using ve very via way well whatever whether while whole why within without won \
    work yet five four ten";

/// Forms that no stemmer joins.
const IRREGULAR: [(&str, &str); 9] = [
    ("children", "child"),
    ("ids", "id"),
    ("info", "information"),
    ("org", "organization"),
    ("orgs", "organization"),
    ("people", "person"),
    ("repo", "repository"),
    ("repos", "repository"),
    ("username", "user"),
];

/// Words that the stemmer would join to another: a product, a market, an account.
const UNSTEMMED: [&str; 3] = ["production", "marketing", "accountant"];

const ROLES: [(Role, &str); 11] = [
    (Role::Everyday, EVERYDAY),
    (
        Role::Verb(Intent::Read),
        "get show display view see fetch retrieve read give tell list search find lookup where \
         check download recommend count describe look inspect browse query locate extract analyze \
         analyse",
    ),
    (
        Role::Verb(Intent::Create),
        "create make add append insert put post send new register save attach upload open publish \
         write generate upsert submit draft",
    ),
    (
        Role::Verb(Intent::Update),
        "update change edit modify set rename adjust make put mark open turn switch close enable \
         disable patch replace write upsert",
    ),
    (
        Role::Verb(Intent::Delete),
        "delete remove clear erase drop discard cancel destroy purge revoke",
    ),
    (Role::Asks, "get show display view see fetch retrieve give tell where"),
    (Role::Searches, "search find lookup"),
    (Role::Query, "q query"),
    (Role::Picks, "first second third last latest newest oldest recent all every each"),
    (Role::Id, "id uri uris uuid guid gid sid"),
    (Role::Handle, "key number slug sha index name"),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Term(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Intent {
    Read,
    Create,
    Update,
    Delete,
}

/// A set of intents: "make" may create or update.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Intents([bool; 4]);

impl Intents {
    pub(crate) fn of(intents: &[Intent]) -> Self {
        Self(std::array::from_fn(|at| intents.iter().any(|&intent| intent as usize == at)))
    }

    pub(crate) fn is_empty(self) -> bool {
        self == Self::default()
    }

    pub(crate) fn is_only(self, intent: Intent) -> bool {
        self == Self::of(&[intent])
    }

    pub(crate) fn meets(self, other: Self) -> bool {
        self.0.into_iter().zip(other.0).any(|(own, other)| own && other)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Verb(Intent),
    /// Opens a request for information without saying which.
    Asks,
    Searches,
    /// Names an argument of free text.
    Query,
    /// Chooses from a list, which must therefore be fetched.
    Picks,
    /// Always stands for an identifier.
    Id,
    /// Stands for an identifier in a path.
    Handle,
    /// Is common in speech, however rare among tools.
    Everyday,
}

#[derive(Default)]
struct Sense {
    roles: Vec<Role>,
    synonyms: Vec<Term>,
}

pub(crate) struct Vocabulary {
    stems: HashMap<Box<str>, Term>,
    /// Each spelling met so far, so that it is stemmed once. Fillers have no term.
    spellings: HashMap<Box<str>, Option<Term>>,
    /// By term. The terms of the built-in English come first, and only they have a sense.
    senses: Vec<Sense>,
}

impl Vocabulary {
    pub(crate) fn english() -> Self {
        let mut english =
            Self { stems: HashMap::new(), spellings: HashMap::new(), senses: Vec::new() };
        for (role, words) in ROLES {
            for word in words.split(' ').filter_map(stem) {
                let term = english.number(word);
                english.sense_mut(term).roles.push(role);
            }
        }
        for group in THESAURUS.lines().map(|line| english.terms(line)).collect::<Vec<_>>() {
            for &term in &group {
                let others = group.iter().filter(|&&other| other != term);
                english.sense_mut(term).synonyms.extend(others);
            }
        }
        english
    }

    /// The terms of a name, a title or a path, in order. New ones join the vocabulary.
    pub(crate) fn terms(&mut self, text: &str) -> Vec<Term> {
        let text = glossed(text, NAME_BYTES);
        runs(&text).flat_map(parts).filter_map(|word| self.learn(word)).collect()
    }

    /// The terms of the start of some sentences, where `OneDrive` is also one word.
    pub(crate) fn prose(&mut self, text: &str, bytes: usize) -> Vec<Term> {
        let text = glossed(text, bytes);
        let words = runs(&text).flat_map(parts_and_whole);
        words.filter_map(|word| self.learn(word)).collect()
    }

    pub(crate) fn find(&self, word: &str) -> Option<Term> {
        self.find_stem(&stem(word)?)
    }

    pub(crate) fn find_stem(&self, stem: &str) -> Option<Term> {
        self.stems.get(stem).copied()
    }

    pub(crate) fn plays(&self, term: Term, role: Role) -> bool {
        self.roles(term).contains(&role)
    }

    /// What a verb may ask for: nothing, if the term is no common verb.
    pub(crate) fn intents(&self, term: Term) -> Intents {
        let all = [Intent::Read, Intent::Create, Intent::Update, Intent::Delete];
        Intents(all.map(|intent| self.plays(term, Role::Verb(intent))))
    }

    pub(crate) fn synonyms(&self, term: Term) -> &[Term] {
        self.senses.get(term.0 as usize).map_or(&[], |sense| &sense.synonyms)
    }

    fn roles(&self, term: Term) -> &[Role] {
        self.senses.get(term.0 as usize).map_or(&[], |sense| &sense.roles)
    }

    fn learn(&mut self, word: &str) -> Option<Term> {
        if let Some(&term) = self.spellings.get(word) {
            return term;
        }
        let term = stem(word).map(|stem| self.number(stem));
        self.spellings.insert(word.into(), term);
        term
    }

    fn number(&mut self, stem: String) -> Term {
        let next = Term(self.stems.len() as u32);
        *self.stems.entry(stem.into()).or_insert(next)
    }

    fn sense_mut(&mut self, term: Term) -> &mut Sense {
        self.senses.resize_with(self.stems.len(), Sense::default);
        &mut self.senses[term.0 as usize]
    }
}

/// Whether a word says nothing about which tool is meant.
pub(crate) fn is_filler(word: &str) -> bool {
    static SET: LazyLock<HashSet<&str>> = LazyLock::new(|| FILLERS.split(' ').collect());
    word.bytes().all(|byte| byte.is_ascii_digit())
        || SET.contains(word.to_ascii_lowercase().as_str())
}

pub(crate) fn is_among(word: &str, words: &str) -> bool {
    words.split(' ').any(|other| other.eq_ignore_ascii_case(word))
}

pub(crate) fn stem(word: &str) -> Option<String> {
    if is_filler(word) {
        return None;
    }
    let word = word.to_ascii_lowercase();
    if UNSTEMMED.contains(&&*word) {
        return Some(word);
    }
    let regular = IRREGULAR.iter().find(|(form, _)| *form == word).map_or(&*word, |(_, base)| base);
    Some(Stemmer::create(Algorithm::English).stem(regular).into_owned())
}
