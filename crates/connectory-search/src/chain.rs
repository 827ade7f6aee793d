//! The tools that a request needs without speaking of them.
//!
//! "Follow the singer of this song" also needs whatever yields the singer's id. Each likely tool
//! passes its chance on to the tools that could supply its ids, and those pass it on once more.

use std::collections::BTreeMap;

use crate::chance::{best, keep_highest, raise, share_out};
use crate::links::{Linked, Links, Need};
use crate::outline::Subject;
use crate::request::Request;
use crate::vocabulary::{Role, Term, Vocabulary};

const STEPS: usize = 2;
const FOLLOWED_TOOLS: usize = 20;
const FOLLOWED_NEEDS: usize = 6;
const NEGLIGIBLE: f32 = 0.02;
const PASSED_ON: f32 = 0.8;
/// What a link is worth in an API without paths.
const GUESSED: f32 = 0.6;

// How likely it is that a resource must be fetched because the request speaks of it.
const MENTIONED: f32 = 0.3;
const PICKED: f32 = 0.7;

// Factors on a supplier's claim to a need.
const AS_SOURCE: f32 = 8.0;
const SEARCH_FOR_NAME: f32 = 6.0;
const LIST_FOR_NAME: f32 = 0.6;
const OWN_THINGS: f32 = 3.0;
const FURTHER_NEED: f32 = 0.4;
/// A supplier's own words count, but less than those of a tool that is asked for.
const WORDS_POWER: f32 = 0.5;

// Additions to a read's score.
const TAKES_FOUND_THING: f32 = 1.1;
const LEADS_ON: f32 = 0.15;

const NAME_NEEDS_SEARCH: f32 = 0.9;
const PERSONAL_NEEDS_CALLER: f32 = 0.1;

/// What a tool's place in its API adds to its score, whatever its words.
pub(crate) fn prior(tool: &Linked, request: &Request) -> f32 {
    let takes_found = tool.reads && matches!(&tool.needs[..], [only] if only.findable);
    TAKES_FOUND_THING * request.naming * f32::from(takes_found)
        + LEADS_ON * tool.leads.min(2) as f32
}

/// One request, followed through one API.
pub(crate) struct Chain<'a> {
    links: &'a Links,
    request: &'a Request,
    /// By tool.
    fitness: Vec<f32>,
    mentioned: BTreeMap<Term, f32>,
}

impl<'a> Chain<'a> {
    pub(crate) fn new(
        links: &'a Links,
        request: &'a Request,
        scores: &[f32],
        vocabulary: &Vocabulary,
    ) -> Self {
        let top = scores.iter().copied().fold(0.0, f32::max);
        let fitness = scores.iter().map(|score| ((score - top) * WORDS_POWER).exp()).collect();
        Self { links, request, fitness, mentioned: mentioned(links, request, vocabulary) }
    }

    /// Raises the chances of suppliers. `share` is how likely it is that this API is meant at all.
    pub(crate) fn follow(&self, chances: &mut [f32], share: f32) {
        let trust = if self.links.has_paths { 1.0 } else { GUESSED };
        let mut wanted = chances.to_vec();
        for step in 0..STEPS {
            let mut supplying = vec![0.0; chances.len()];
            for tool in best(&wanted, FOLLOWED_TOOLS) {
                let needs = &self.links.tools[tool].needs;
                let needs = &needs[..needs.len().min(FOLLOWED_NEEDS)];
                for need in needs.iter().filter(|need| wanted[tool] * need.weight > NEGLIGIBLE) {
                    let claims = self.claims(&need.resources, need.source, needs);
                    share_out(&mut supplying, PASSED_ON * wanted[tool] * need.weight, &claims);
                }
            }
            for (&resource, demand) in self.mentioned.iter().filter(|_| step == 0) {
                let claims = self.claims(&[resource], None, &[]);
                share_out(&mut supplying, PASSED_ON * share * demand, &claims);
            }
            chances
                .iter_mut()
                .zip(&supplying)
                .for_each(|(chance, &more)| raise(chance, trust * more));
            wanted = supplying;
        }
        self.add_entry_points(chances, trust * share);
    }

    /// A name must be searched for, and "my" may need the caller's id, whatever else was found.
    fn add_entry_points(&self, chances: &mut [f32], share: f32) {
        let (mut searches, mut callers) = (Vec::new(), Vec::new());
        for (at, tool) in self.links.tools.iter().enumerate() {
            if tool.search_reach > 0 {
                // Flattened, since a name does not say what kind of thing it names.
                let claim = (chances[at] + 0.02).powf(0.7) * (tool.search_reach as f32).sqrt();
                searches.push((at, claim));
            } else if tool.subject == Subject::Caller && self.request.personal {
                callers.push((at, self.fitness[at]));
            }
        }
        share_out(chances, share * NAME_NEEDS_SEARCH * self.request.naming, &searches);
        share_out(chances, share * PERSONAL_NEEDS_CALLER, &callers);
    }

    /// The tools that could supply one of `resources` to a tool with the needs `at_hand`.
    fn claims(
        &self,
        resources: &[Term],
        source: Option<usize>,
        at_hand: &[Need],
    ) -> Vec<(usize, f32)> {
        let suppliers = resources.iter().filter_map(|resource| self.links.suppliers.get(resource));
        let mut claims: Vec<_> = suppliers.flatten().copied().collect();
        claims.extend(source.map(|tool| (tool, AS_SOURCE)));
        keep_highest(&mut claims);
        let is_findable = claims.iter().any(|&(tool, _)| self.links.tools[tool].search_reach > 0);
        for (tool, claim) in &mut claims {
            *claim *= self.fitness[*tool]
                * self.convenience(&self.links.tools[*tool], at_hand, is_findable);
        }
        claims
    }

    /// How well a supplier suits what the request gives to start from.
    fn convenience(&self, supplier: &Linked, at_hand: &[Need], is_findable: bool) -> f32 {
        let Request { naming, personal, .. } = *self.request;
        let is_given = |resource: &Term| {
            self.mentioned.contains_key(resource)
                || at_hand.iter().any(|need| need.resources.contains(resource))
        };
        let is_met =
            |need: &Need| need.findable && naming > 0.5 || need.resources.iter().any(is_given);
        let unmet = supplier.needs.iter().filter(|need| need.is_required() && !is_met(need));
        let is_general_list = supplier.needs.is_empty() && supplier.subject == Subject::Anything;
        let search = match (supplier.search_reach > 0, is_general_list) {
            (true, _) => 1.0 + SEARCH_FOR_NAME * naming,
            // What is popular or new is no way to a named thing, if that can be searched for.
            (false, true) if is_findable => 1.0 - LIST_FOR_NAME * naming,
            (false, _) => 1.0,
        };
        let subject = match (supplier.subject, personal) {
            (Subject::Belongings | Subject::Caller, true) => OWN_THINGS,
            (Subject::Belongings, false) => 1.0 / OWN_THINGS,
            _ => 1.0,
        };
        FURTHER_NEED.powi(unmet.count() as i32) * search * subject
    }
}

/// The resources that a request speaks of, and how likely it is that each must be fetched.
fn mentioned(links: &Links, request: &Request, vocabulary: &Vocabulary) -> BTreeMap<Term, f32> {
    let mut mentioned = BTreeMap::<Term, f32>::new();
    let is_resource = |term: &&Term| links.suppliers.contains_key(term);
    let mut demand = MENTIONED;
    for word in request.words().filter(|word| !word.in_name) {
        if vocabulary.plays(word.term, Role::Picks) {
            demand = PICKED;
            continue;
        }
        let own = [word.term];
        let meanings = if is_resource(&&word.term) { &own } else { vocabulary.synonyms(word.term) };
        for &resource in meanings.iter().filter(is_resource) {
            let most = mentioned.entry(resource).or_default();
            *most = most.max(demand);
        }
        if meanings.iter().any(|term| is_resource(&term)) {
            demand = MENTIONED;
        }
    }
    mentioned
}
