//! Finding all the tools that a request needs, among those of many connections.
//!
//! A tool that several connections share is ranked once, so that its copies do not crowd out the
//! request's other steps.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use connectory_toolkit::{Hints, Tool};
use indexmap::IndexMap;

use crate::chain::{Chain, prior};
use crate::chance::best;
use crate::focus::{Focus, add_unnamed_steps};
use crate::links::Links;
use crate::outline::Outline;
use crate::relevance::{Reading, Relevance};
use crate::request::{Names, QUERY_BYTES, Request};
use crate::vocabulary::Vocabulary;
use crate::words::{folded, runs, squeezed};

const FOLLOWED_APIS: usize = 4;
/// What naming a connection adds to the scores of its tools.
const NAMED_CONNECTION: f32 = 2.5;
/// What each further copy of a tool is worth, against the one before.
const FURTHER_COPY: f32 = 0.25;
/// What a copy is worth if the request names another copy's connection.
const OTHER_CONNECTION: f32 = 0.01;

pub struct ToolText<'a> {
    pub connection: &'a str,
    /// The operation id.
    pub action: &'a str,
    pub tool: &'a Tool,
    pub hints: &'a Hints,
}

pub struct ToolIndex {
    vocabulary: Vocabulary,
    relevance: Relevance,
    apis: Vec<Api>,
    focus: Focus,
    /// The words of each connection's name. Unlike terms, they keep numbers apart.
    connections: Vec<Vec<String>>,
    terms: Names,
    /// By distinct tool.
    copies: Vec<Vec<Instance>>,
    /// The distinct tools with each name, operation id or title.
    names: HashMap<Box<str>, Vec<usize>>,
}

/// The distinct tools of connections that have some in common. Ids pass only within one.
struct Api {
    tools: Range<usize>,
    links: Links,
}

#[derive(Clone)]
struct Instance {
    position: usize,
    connection: usize,
}

/// What makes two connections' tools the same. Pins take arguments away, so those count.
#[derive(PartialEq, Eq, Hash)]
struct Identity<'a> {
    texts: [&'a str; 3],
    arguments: Vec<String>,
}

type Distinct<'a> = IndexMap<Identity<'a>, Vec<Instance>>;

impl ToolIndex {
    pub fn new<'a>(tools: impl IntoIterator<Item = ToolText<'a>>) -> Self {
        let texts: Vec<_> = tools.into_iter().collect();
        let mut by_connection = IndexMap::<&str, Vec<usize>>::new();
        for (position, text) in texts.iter().enumerate() {
            by_connection.entry(text.connection).or_default().push(position);
        }
        let mut vocabulary = Vocabulary::english();
        let places: Vec<_> = by_connection.keys().map(|name| vocabulary.terms(name)).collect();
        let (mut apis, mut copies, mut outlines) = (Vec::new(), Vec::new(), Vec::new());
        for distinct in group(&texts, by_connection.values()) {
            let start = copies.len();
            copies.extend(distinct.into_values());
            let firsts = copies[start..].iter().map(|copies| &texts[copies[0].position]);
            outlines.extend(firsts.map(|text| Outline::new(text, &mut vocabulary)));
            let links = Links::new(&outlines[start..], &vocabulary);
            apis.push(Api { tools: start..copies.len(), links });
        }
        let homes = copies.iter().map(|copies| {
            copies.iter().flat_map(|copy| &places[copy.connection]).copied().collect()
        });
        let relevance = Relevance::new(outlines.iter().zip(homes), &vocabulary);
        let with_paths = outlines.iter().filter(|outline| outline.manner.has_path);
        let operations =
            with_paths.flat_map(|outline| outline.title.iter().chain(&outline.route.terms));
        Self {
            connections: by_connection.keys().map(|name| spelled(name).collect()).collect(),
            terms: Names {
                connections: places.into_iter().flatten().collect(),
                operations: operations.copied().collect(),
            },
            focus: Focus::new(apis.iter().map(|api| api.tools.clone())),
            names: names(&texts, &copies),
            vocabulary,
            relevance,
            apis,
            copies,
        }
    }

    /// The positions of at most `limit` tools: the best match, then the likeliest to be needed.
    pub fn search(&self, query: &str, limit: usize) -> Vec<usize> {
        let request = Request::read(query, &self.vocabulary, &self.terms);
        let named = self.named_connections(query);
        let linked = self.apis.iter().flat_map(|api| &api.links.tools);
        let priors = linked.zip(&self.copies).map(|(tool, copies)| {
            prior(tool, &request) + NAMED_CONNECTION * most_named(copies, &named)
        });
        let Reading { scores, mut chances } =
            self.relevance.read(&request, priors.collect(), &self.focus, &self.vocabulary);
        let best_match = self.relevance.best_match(&request, &chances);
        self.focus.narrow(&mut chances);
        self.add_unsaid(&request, &scores, &mut chances);
        // No chance passes 1, so these come first.
        for &tool in self.names.get(&squeezed(query)).map_or(best_match.as_slice(), Vec::as_slice) {
            chances[tool] += 1.0;
        }
        self.choose_copies(&chances, &named, limit)
    }

    /// How much of each connection's name the query says, from 0 to 1.
    fn named_connections(&self, query: &str) -> Vec<f32> {
        let said: HashSet<_> = spelled(&folded(query, QUERY_BYTES)).collect();
        let share = |name: &Vec<String>| {
            name.iter().filter(|word| said.contains(*word)).count() as f32
                / name.len().max(1) as f32
        };
        self.connections.iter().map(share).collect()
    }

    /// Raises the chances of the tools that the likely ones need beside them.
    fn add_unsaid(&self, request: &Request, scores: &[f32], chances: &mut [f32]) {
        let shares = self.focus.shares(chances);
        for at in best(&shares, FOLLOWED_APIS) {
            let Api { tools, links } = &self.apis[at];
            let (scores, chances) = (&scores[tools.clone()], &mut chances[tools.clone()]);
            let strength = chances.iter().sum();
            Chain::new(links, request, scores, &self.vocabulary).follow(chances, shares[at]);
            if !links.has_paths {
                add_unnamed_steps(chances, scores, strength);
            }
        }
    }

    fn choose_copies(&self, chances: &[f32], named: &[f32], limit: usize) -> Vec<usize> {
        let (mut positions, mut worths) = (Vec::new(), Vec::new());
        for tool in best(chances, limit) {
            let mut copies = self.copies[tool].clone();
            copies.sort_by(|a, b| named[b.connection].total_cmp(&named[a.connection]));
            let most = most_named(&copies, named);
            let mut worth = chances[tool];
            for Instance { position, connection } in copies.into_iter().take(limit) {
                positions.push(position);
                let factor = if named[connection] < most { OTHER_CONNECTION } else { 1.0 };
                worths.push((worth * factor).max(f32::MIN_POSITIVE));
                worth *= FURTHER_COPY;
            }
        }
        best(&worths, limit).into_iter().map(|at| positions[at]).collect()
    }
}

fn spelled(text: &str) -> impl Iterator<Item = String> {
    runs(text).map(str::to_ascii_lowercase)
}

fn most_named(copies: &[Instance], named: &[f32]) -> f32 {
    copies.iter().map(|copy| named[copy.connection]).fold(0.0, f32::max)
}

/// Sorts tools into APIs. A connection joins the first API with which it shares an action.
fn group<'a, 'b>(
    texts: &[ToolText<'a>],
    connections: impl Iterator<Item = &'b Vec<usize>>,
) -> Vec<Distinct<'a>> {
    let mut apis = Vec::<Distinct>::new();
    let mut homes = HashMap::new();
    for (connection, positions) in connections.enumerate() {
        let identities: Vec<_> = positions.iter().map(|&at| Identity::of(&texts[at])).collect();
        let shared = identities.iter().find_map(|identity| homes.get(&identity.texts).copied());
        let api = shared.unwrap_or_else(|| {
            apis.push(Distinct::new());
            apis.len() - 1
        });
        for (identity, &position) in identities.into_iter().zip(positions) {
            homes.entry(identity.texts).or_insert(api);
            apis[api].entry(identity).or_default().push(Instance { position, connection });
        }
    }
    apis
}

fn names(texts: &[ToolText], copies: &[Vec<Instance>]) -> HashMap<Box<str>, Vec<usize>> {
    let mut names = HashMap::<_, Vec<_>>::new();
    for (tool, copies) in copies.iter().enumerate() {
        let first = &texts[copies[0].position];
        let own = copies.iter().map(|copy| texts[copy.position].tool.name.as_str());
        for name in own.chain([first.action, &first.tool.title]).map(squeezed) {
            let tools = names.entry(name).or_default();
            if tools.last() != Some(&tool) {
                tools.push(tool);
            }
        }
    }
    names.remove("");
    names
}

impl<'a> Identity<'a> {
    fn of(&ToolText { action, tool, hints, .. }: &ToolText<'a>) -> Self {
        let schema = tool.input_schema.parse();
        let arguments = schema["properties"].as_object().into_iter().flatten();
        Self {
            texts: [action, &hints.path, &tool.description],
            arguments: arguments.map(|(name, _)| name.clone()).collect(),
        }
    }
}
