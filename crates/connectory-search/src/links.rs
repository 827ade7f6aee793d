//! Which tools of one API yield the ids that its other tools need.
//!
//! A resource is a noun whose id some tool takes: `album` in `/albums/{id}` or in `album_id`.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use crate::outline::{Argument, Outline, Parameter, Subject};
use crate::vocabulary::{Role, Term, Vocabulary};

// How likely it is that an id must be fetched, rather than known.
const REQUIRED: f32 = 1.0;
const OPTIONAL: f32 = 0.5;
const LOOKED_UP: f32 = 0.5;
/// The owner in `/owners/{owner}/pets/{id}` comes up again when the pets are listed.
const OUTER: f32 = 0.15;

// How surely a tool yields a resource, by where the resource shows.
const AS_CALLER: f32 = 3.0;
const ENDS_PATH: f32 = 1.0;
const IN_PATH: f32 = 0.8;
const SEARCHED: f32 = 0.8;
const AS_REPLY: f32 = 0.7;
const IN_TITLE: f32 = 0.5;
const IN_REPLY: f32 = 0.5;
/// A tool that takes an artist and yields artists is a poor way to the first one.
const ALSO_TAKEN: f32 = 0.3;

const SUPPLIERS: usize = 128;
const LOOKUPS: usize = 8;
/// A field that more resources than this have tells nothing about an object.
const TELLING_FIELD: usize = 8;

pub(crate) struct Links {
    pub(crate) tools: Vec<Linked>,
    /// Without paths, the links are guesses from the names of arguments.
    pub(crate) has_paths: bool,
    /// By resource: tools, and how surely each yields it.
    pub(crate) suppliers: HashMap<Term, Vec<(usize, f32)>>,
}

pub(crate) struct Linked {
    pub(crate) needs: Vec<Need>,
    pub(crate) subject: Subject,
    pub(crate) reads: bool,
    /// For a search, how many tools take what it finds, and at least 1. Otherwise 0.
    pub(crate) search_reach: usize,
    /// How many other resources a read leads to from the one that it takes.
    pub(crate) leads: usize,
}

pub(crate) struct Need {
    /// Any of these will do.
    pub(crate) resources: Vec<Term>,
    pub(crate) weight: f32,
    /// The tool that lists the very collection, or that the definition names as the source.
    pub(crate) source: Option<usize>,
    /// Whether a search yields it.
    pub(crate) findable: bool,
}

impl Need {
    pub(crate) fn is_required(&self) -> bool {
        self.weight >= REQUIRED
    }
}

struct Survey<'a> {
    vocabulary: &'a Vocabulary,
    /// How many tools take each resource.
    resources: HashMap<Term, usize>,
    /// The reads, by path and by operation id.
    reads: HashMap<&'a str, usize>,
    /// The resources that have each field, when they are fetched alone.
    owners: HashMap<&'a str, BTreeSet<Term>>,
}

impl Links {
    pub(crate) fn new(outlines: &[Outline], vocabulary: &Vocabulary) -> Self {
        let survey = Survey::new(outlines, vocabulary);
        let mut tools = Vec::new();
        let mut suppliers = HashMap::<Term, Vec<(usize, f32)>>::new();
        let mut findable = HashSet::new();
        for (tool, outline) in outlines.iter().enumerate() {
            let needs = survey.needs(outline);
            let mut sure = Vec::new();
            for (resource, strength) in survey.yields(outline, &needs) {
                suppliers.entry(resource).or_default().push((tool, strength));
                sure.extend((strength >= IN_TITLE).then_some(resource));
            }
            let manner = &outline.manner;
            let (mut search_reach, mut leads) = (0, 0);
            if manner.searches {
                search_reach = sure.iter().map(|term| survey.resources[term]).fold(1, usize::max);
                findable.extend(sure);
            } else if needs.iter().any(Need::is_required) {
                leads = sure.len();
            }
            let (subject, reads) = (manner.subject, manner.reads());
            tools.push(Linked { needs, subject, reads, search_reach, leads });
        }
        for need in tools.iter_mut().flat_map(|tool| &mut tool.needs) {
            need.findable = need.resources.iter().any(|resource| findable.contains(resource));
        }
        for suppliers in suppliers.values_mut() {
            suppliers.sort_by(|(_, a), (_, b)| b.total_cmp(a));
            suppliers.truncate(SUPPLIERS);
            suppliers.sort_by_key(|&(tool, _)| tool);
        }
        Self { tools, suppliers, has_paths: outlines.iter().any(|outline| outline.manner.has_path) }
    }
}

impl<'a> Survey<'a> {
    fn new(outlines: &'a [Outline], vocabulary: &'a Vocabulary) -> Self {
        let mut survey = Self {
            vocabulary,
            resources: HashMap::new(),
            reads: HashMap::new(),
            owners: HashMap::new(),
        };
        for (tool, outline) in outlines.iter().enumerate() {
            let mut taken = BTreeSet::new();
            for parameter in &outline.route.parameters {
                taken.extend(survey.addressed(parameter));
            }
            let required = outline.arguments.iter().filter(|argument| argument.required);
            taken.extend(required.filter_map(|argument| survey.identified(argument)));
            for resource in taken {
                *survey.resources.entry(resource).or_default() += 1;
            }
            if !outline.manner.reads() {
                continue;
            }
            for key in [outline.path, outline.action].into_iter().filter(|key| !key.is_empty()) {
                survey.reads.entry(key).or_insert(tool);
            }
            if let ([], [.., item]) = (&outline.route.tail[..], &outline.route.parameters[..]) {
                let resource = survey.addressed(item).first().copied();
                for field in outline.reply_fields.iter().filter(|field| field.depth == 0) {
                    survey.owners.entry(field.name).or_default().extend(resource);
                }
            }
        }
        survey
    }

    fn is_id(&self, term: Term) -> bool {
        self.vocabulary.plays(term, Role::Id)
    }

    /// The resource that a path parameter addresses, under each of its names.
    fn addressed(&self, parameter: &Parameter) -> Vec<Term> {
        let is_noun =
            |&term: &Term| !self.is_id(term) && !self.vocabulary.plays(term, Role::Handle);
        let own = parameter.name.iter().copied().rfind(is_noun);
        own.into_iter().chain(parameter.noun.filter(|&noun| Some(noun) != own)).collect()
    }

    /// The resource of `album_id`, or of a `channel` that is described as an id.
    fn identified(&self, argument: &Argument) -> Option<Term> {
        match argument.name[..] {
            [.., noun, last] if self.is_id(last) => Some(noun),
            [noun] if !self.is_id(noun) && !self.vocabulary.plays(noun, Role::Handle) => {
                argument.description.iter().any(|&term| self.is_id(term)).then_some(noun)
            }
            _ => None,
        }
    }

    fn resources_in(&self, terms: &[Term]) -> Vec<Term> {
        terms.iter().copied().filter(|term| self.resources.contains_key(term)).collect()
    }

    fn needs(&self, outline: &Outline) -> Vec<Need> {
        let need = |resources, weight, source: Option<&usize>| Need {
            resources,
            weight,
            source: source.copied(),
            findable: false,
        };
        let parameters = &outline.route.parameters;
        let mut needs = Vec::new();
        // A parameter that is pinned, or that lists its values, needs no other tool.
        let is_open = |parameter: &&Parameter| {
            let mut arguments = outline.arguments.iter();
            arguments.any(|argument| argument.name == parameter.name && argument.choices.is_empty())
        };
        for parameter in parameters.iter().rev().filter(is_open) {
            let weight = if needs.is_empty() { REQUIRED } else { OUTER };
            needs.push(need(
                self.addressed(parameter),
                weight,
                self.reads.get(parameter.collection),
            ));
        }
        for argument in &outline.arguments {
            let in_path = parameters.iter().any(|parameter| parameter.name == argument.name);
            if in_path || !argument.required && outline.manner.reads() {
                continue;
            }
            let mut resources = self.taken_by(argument, outline);
            resources.retain(|term| needs.iter().all(|need| !need.resources.contains(term)));
            if !resources.is_empty() {
                needs.push(need(
                    resources,
                    if argument.required { REQUIRED } else { OPTIONAL },
                    None,
                ));
            }
        }
        let lookups = outline.lookups.iter().filter_map(|action| self.reads.get(action.as_str()));
        needs.extend(lookups.take(LOOKUPS).map(|source| need(Vec::new(), LOOKED_UP, Some(source))));
        needs
    }

    fn taken_by(&self, argument: &Argument, outline: &Outline) -> Vec<Term> {
        match argument.name[..] {
            _ if !argument.choices.is_empty() => Vec::new(),
            [only] if self.is_id(only) => {
                let described = self.resources_in(&argument.description);
                if described.is_empty() { self.resources_in(&outline.title) } else { described }
            }
            [_] => self.resources_in(&argument.name),
            _ => self.resources_in(self.identified(argument).as_slice()),
        }
    }

    fn yields(&self, outline: &Outline, needs: &[Need]) -> BTreeMap<Term, f32> {
        let mut yields = BTreeMap::new();
        if !outline.manner.reads() {
            return yields;
        }
        let mut note = |terms: &[Term], strength: f32| {
            for resource in self.resources_in(terms) {
                let best = yields.entry(resource).or_insert(strength);
                *best = strength.max(*best);
            }
        };
        let tail = self.resources_in(&outline.route.tail);
        note(tail.last().copied().as_slice(), ENDS_PATH);
        note(&tail, if outline.manner.searches { IN_TITLE } else { IN_PATH });
        note(&outline.title, IN_TITLE);
        if outline.manner.searches && tail.is_empty() {
            note(&outline.description, SEARCHED);
        }
        if outline.manner.subject == Subject::Caller {
            note(self.vocabulary.find("user").as_slice(), AS_CALLER);
        }
        for (depth, name) in outline.reply_types.iter().enumerate() {
            note(name, if depth < 2 { AS_REPLY } else { IN_REPLY });
        }
        for field in &outline.reply_fields {
            if let [.., noun, last] = field.terms[..]
                && self.is_id(last)
            {
                note(&[noun], IN_REPLY / field.depth.max(1) as f32);
            }
        }
        note(&self.resembled(outline), AS_REPLY);

        let lists = !outline.route.tail.is_empty();
        for need in needs.iter().filter(|need| need.weight != OPTIONAL) {
            for resource in &need.resources {
                if let Some(strength) = yields.remove(resource).filter(|_| lists) {
                    yields.insert(*resource, strength * ALSO_TAKEN);
                }
            }
        }
        yields
    }

    /// The resources that a reply's unnamed objects look like, going by their fields.
    fn resembled(&self, outline: &Outline) -> Vec<Term> {
        let nested = || outline.reply_fields.iter().filter(|field| field.depth == 1);
        let objects = nested().filter(|field| field.name.eq_ignore_ascii_case("id"));
        objects
            .filter_map(|object| {
                let mut likeness = BTreeMap::<Term, f32>::new();
                let fields = nested().filter(|field| field.parent == object.parent);
                let owners = fields.filter_map(|field| self.owners.get(field.name));
                for owners in owners.filter(|owners| owners.len() <= TELLING_FIELD) {
                    for &owner in owners {
                        *likeness.entry(owner).or_default() += 1.0 / owners.len() as f32;
                    }
                }
                let (resource, best) = likeness.into_iter().max_by(|a, b| a.1.total_cmp(&b.1))?;
                (best >= 1.0).then_some(resource)
            })
            .collect()
    }
}
