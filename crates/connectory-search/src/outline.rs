//! A tool reduced to terms, which is all that the rest of the index is built from.

use connectory_toolkit::Effect;
use serde_json::Value;

use crate::tools::ToolText;
use crate::vocabulary::{Intent, Intents, Role, Term, Vocabulary, is_among};
use crate::words::folded;

// A description says what a tool does first, and then goes into conditions.
const DESCRIPTION_BYTES: usize = 400;
const DETAILS_BYTES: usize = 1600;
const OPENING_BYTES: usize = 150;
const ARGUMENTS: usize = 64;
const CHOICES: usize = 12;
const PATH_SEGMENTS: usize = 32;
const REPLY_FIELDS: usize = 200;
const REPLY_TYPES: usize = 3;

pub(crate) struct Outline<'a> {
    pub(crate) action: &'a str,
    pub(crate) path: &'a str,
    pub(crate) lookups: &'a [String],
    pub(crate) manner: Manner,
    /// What it acts on: the last noun of its path, or else of its title.
    pub(crate) object: Option<Term>,
    /// With the operation id's terms, where there is no path to say more.
    pub(crate) title: Vec<Term>,
    pub(crate) name: Vec<Term>,
    pub(crate) tags: Vec<Term>,
    pub(crate) description: Vec<Term>,
    /// The first sentence of its description, where there is no path to say what it does.
    pub(crate) summary: Vec<Term>,
    /// The rest of its description and those of its arguments, where there is no path or reply.
    pub(crate) details: Vec<Term>,
    pub(crate) route: Route<'a>,
    pub(crate) arguments: Vec<Argument>,
    pub(crate) reply_types: Vec<Vec<Term>>,
    pub(crate) reply_fields: Vec<ReplyField<'a>>,
}

/// What kind of thing a tool does, and for whom.
#[derive(Clone, Copy)]
pub(crate) struct Manner {
    pub(crate) intents: Intents,
    /// The words by which an order would call a write: `merge`, `pause`.
    pub(crate) verbs: [Option<Term>; 2],
    pub(crate) searches: bool,
    pub(crate) has_path: bool,
    pub(crate) subject: Subject,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Subject {
    Anything,
    /// Things that belong to whoever is signed in.
    Belongings,
    /// Whoever is signed in.
    Caller,
}

#[derive(Default)]
pub(crate) struct Route<'a> {
    /// The terms of every fixed segment.
    pub(crate) terms: Vec<Term>,
    /// Those after the last parameter. A route without them addresses one item.
    pub(crate) tail: Vec<Term>,
    pub(crate) parameters: Vec<Parameter<'a>>,
}

pub(crate) struct Parameter<'a> {
    pub(crate) name: Vec<Term>,
    /// The noun before it, as `albums` in `/albums/{id}`.
    pub(crate) noun: Option<Term>,
    /// The path before it.
    pub(crate) collection: &'a str,
}

pub(crate) struct Argument {
    pub(crate) name: Vec<Term>,
    pub(crate) required: bool,
    pub(crate) description: Vec<Term>,
    pub(crate) choices: Vec<Term>,
}

pub(crate) struct ReplyField<'a> {
    /// The dotted path of the object that has the field, or empty at the top.
    pub(crate) parent: &'a str,
    pub(crate) name: &'a str,
    pub(crate) depth: usize,
    /// The terms of its parent's name and its own.
    pub(crate) terms: Vec<Term>,
}

impl<'a> Outline<'a> {
    pub(crate) fn new(text: &ToolText<'a>, vocabulary: &mut Vocabulary) -> Self {
        let ToolText { action, tool, hints, .. } = *text;
        let name = vocabulary.terms(action);
        let mut title = vocabulary.terms(first_sentence(&tool.title));
        if hints.path.is_empty() || title.is_empty() {
            title.extend(&name);
        }
        let route = Route::new(&hints.path, vocabulary);
        let arguments = arguments(&tool.input_schema.parse(), vocabulary);
        let nouns = if route.terms.is_empty() { &title } else { &route.terms };
        let object = nouns.iter().copied().rfind(|&term| vocabulary.intents(term).is_empty());
        let manner = Manner::new(text, &title, &route, &arguments, vocabulary);
        // Nobody writes in order to see the reply.
        let (types, fields) =
            if manner.reads() { (REPLY_TYPES, REPLY_FIELDS) } else { Default::default() };
        let (types, fields) =
            (hints.reply_types.iter().take(types), hints.reply_fields.lines().take(fields));
        let (mut summary, mut details) = (Vec::new(), Vec::new());
        if hints.path.is_empty() {
            summary = vocabulary.prose(first_sentence(&tool.description), OPENING_BYTES);
            let rest = &tool.description[tool.description.floor_char_boundary(DESCRIPTION_BYTES)..];
            details = vocabulary.prose(rest, DETAILS_BYTES);
            details.extend(arguments.iter().flat_map(|argument| &argument.description));
        }
        Self {
            summary,
            details,
            action,
            path: &hints.path,
            lookups: &hints.lookups,
            tags: hints.tags.iter().flat_map(|tag| vocabulary.terms(tag)).collect(),
            description: vocabulary.prose(&tool.description, DESCRIPTION_BYTES),
            reply_types: types.map(|name| vocabulary.terms(name)).collect(),
            reply_fields: fields.filter_map(|path| ReplyField::new(path, vocabulary)).collect(),
            manner,
            object,
            title,
            name,
            route,
            arguments,
        }
    }
}

impl Manner {
    fn new(
        text: &ToolText,
        title: &[Term],
        route: &Route,
        arguments: &[Argument],
        vocabulary: &Vocabulary,
    ) -> Self {
        // A remote tool's name may start with its server's: `slack_post_message`.
        let has_path = !text.hints.path.is_empty();
        let is_verb = |term: &&Term| !vocabulary.intents(**term).is_empty();
        let openers = &title[..title.len().min(if has_path { 1 } else { 3 })];
        let verb = openers.iter().find(is_verb).or(title.first()).copied();
        let said = verb.map(|verb| vocabulary.intents(verb)).unwrap_or_default();
        // A remote tool counts as a write until it is accepted, so its verb is believed too.
        let intents = match text.tool.effect {
            Effect::Read => Intents::of(&[Intent::Read]),
            _ if !said.is_empty() => said,
            Effect::Destructive => Intents::of(&[Intent::Delete]),
            Effect::Write => Intents::of(&[Intent::Create, Intent::Update]),
        };
        let reads = intents.is_only(Intent::Read);
        let takes_query = arguments.iter().any(|argument| {
            argument.required
                && matches!(argument.name[..], [name] if vocabulary.plays(name, Role::Query))
        });
        let says_search =
            title.iter().chain(&route.terms).any(|&term| vocabulary.plays(term, Role::Searches));
        let subject = match Subject::of(text) {
            Subject::Caller if !reads => Subject::Belongings,
            subject => subject,
        };
        let verbs = if reads { [None; 2] } else { [verb, route.tail.last().copied()] };
        Self { intents, verbs, searches: reads && (takes_query || says_search), has_path, subject }
    }

    pub(crate) fn reads(&self) -> bool {
        self.intents.is_only(Intent::Read)
    }
}

impl Subject {
    fn of(ToolText { action, tool, hints, .. }: &ToolText) -> Self {
        let opening = [&tool.title, &tool.description]
            .map(|text| folded(text, OPENING_BYTES).to_ascii_lowercase());
        let says_so = ["current user", "authenticated user", "signed-in user"]
            .iter()
            .any(|phrase| opening.iter().any(|text| text.contains(phrase)));
        let place = if hints.path.is_empty() { action } else { hints.path.as_str() };
        let mut segments = place.split(['/', '_']).filter(|segment| !segment.is_empty());
        if !says_so && !segments.clone().any(|segment| is_among(segment, "me my myself self")) {
            Self::Anything
        } else if segments.next_back().is_some_and(|last| is_among(last, "me myself self user")) {
            Self::Caller
        } else {
            Self::Belongings
        }
    }
}

impl<'a> Route<'a> {
    fn new(path: &'a str, vocabulary: &mut Vocabulary) -> Self {
        let mut route = Self::default();
        let mut offset = 0;
        for segment in path.split_inclusive('/').take(PATH_SEGMENTS) {
            if let Some((name, _)) = segment.strip_prefix('{').and_then(|rest| rest.split_once('}'))
            {
                route.parameters.push(Parameter {
                    name: vocabulary.terms(name),
                    noun: route.tail.last().copied(),
                    collection: path[..offset].trim_end_matches('/'),
                });
                route.tail.clear();
            } else {
                let terms = vocabulary.terms(segment);
                route.terms.extend(&terms);
                route.tail.extend(terms);
            }
            offset += segment.len();
        }
        route
    }
}

impl<'a> ReplyField<'a> {
    fn new(path: &'a str, vocabulary: &mut Vocabulary) -> Option<Self> {
        let depth = path.matches('.').count();
        let (parent, name) = path.rsplit_once('.').unwrap_or(("", path));
        // Deeper down, only the things that can be followed up matter.
        if depth > 2 || depth == 2 && !name.eq_ignore_ascii_case("id") {
            return None;
        }
        let own = path.split_once('.').filter(|_| depth == 2).map_or(path, |(_, own)| own);
        Some(Self { parent, name, depth, terms: vocabulary.terms(own) })
    }
}

fn first_sentence(text: &str) -> &str {
    text.trim_start().lines().next().and_then(|line| line.split(". ").next()).unwrap_or_default()
}

fn arguments(schema: &Value, vocabulary: &mut Vocabulary) -> Vec<Argument> {
    let required = schema["required"].as_array().map_or(&[][..], Vec::as_slice);
    let properties = schema["properties"].as_object().into_iter().flatten().take(ARGUMENTS);
    properties
        .map(|(name, schema)| {
            let choices = schema["enum"].as_array().or(schema["items"]["enum"].as_array());
            let choices = choices.into_iter().flatten().take(CHOICES).filter_map(Value::as_str);
            let description = schema["description"].as_str().unwrap_or_default();
            Argument {
                name: vocabulary.terms(name),
                required: required.iter().any(|required| required == name),
                description: vocabulary.prose(description, OPENING_BYTES),
                choices: choices.flat_map(|choice| vocabulary.terms(choice)).collect(),
            }
        })
        .collect()
}
