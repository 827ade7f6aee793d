//! Rules: conditions on a call that allow it, deny it or make it ask.
//!
//! A condition is CEL. It is parsed once for a connection and then fitted to each action, which
//! keeps only the rules that can match it. Whatever cannot be read with certainty makes a rule
//! fail, and a rule that fails never lets a call through. The price is that an odd but harmless
//! call may be denied, or may have to ask.

mod condition;
mod document;
mod evaluation;
mod functions;
mod pattern;
#[cfg(test)]
mod tests;

use std::cell::OnceCell;
use std::fmt;
use std::sync::Arc;

use connectory_toolkit::{Arguments, Effect, unknown};
use serde_json::Value;

use self::condition::{Condition, Variable};
pub use self::document::{CallLimit, RuleDocument, Ruling};
pub use self::pattern::refuse_pattern;
use crate::pins::{KeyGuard, check_path};

const MOST_RULES: usize = 100;
const LONGEST_REASON: usize = 500;
const ROLES: [&str; 4] = ["member", "approver", "manager", "admin"];

/// `field` is the place in the connection's document, such as `rules[0].when`.
#[derive(Debug, thiserror::Error)]
#[error("{field}: {message}")]
pub struct RuleError {
    pub field: String,
    pub message: String,
}

pub struct Rule {
    /// Its place in the connection's document, such as `actions.send.rules[0]`.
    pub name: String,
    pub document: RuleDocument,
    condition: Condition,
}

/// An action, as far as rules know it before there is a call.
#[derive(Clone, Copy)]
pub struct RuledAction<'a> {
    pub name: &'a str,
    pub effect: Effect,
    /// With the pinned arguments still in it.
    pub schema: &'a Value,
}

/// What a condition can ask about a call.
#[derive(Clone, Copy)]
pub struct CallFacts<'a> {
    /// After pins.
    pub args: &'a Arguments,
    pub action: &'a str,
    pub effect: Effect,
    /// This and `role` are empty for an app's end user.
    pub user: &'a str,
    pub role: &'a str,
    /// This and `end_user` are empty for anyone else.
    pub app: &'a str,
    pub end_user: &'a str,
}

/// The rule that decides a call.
pub struct Verdict<'a> {
    pub rule: &'a Rule,
    /// The rule's own, except that an `allow` that fails asks.
    pub ruling: Ruling,
    /// Why the rule could not be evaluated. It may quote a pinned value, so it is not for agents.
    pub failure: Option<String>,
}

/// The rules that can match one action, in the order in which they are tried.
#[derive(Default)]
pub struct ActionRules {
    /// Each with its places in `guards`.
    rules: Vec<(Arc<Rule>, Vec<usize>)>,
    guards: Vec<KeyGuard>,
}

impl Rule {
    /// `field` is the place of the list, such as `rules`.
    pub fn parse_all(field: &str, documents: &[RuleDocument]) -> Result<Vec<Arc<Self>>, RuleError> {
        if documents.len() > MOST_RULES {
            let message = format!("A list has at most {MOST_RULES} rules.");
            return Err(RuleError { field: field.to_owned(), message });
        }
        let parse = |(index, document)| Self::parse(format!("{field}[{index}]"), document);
        documents.iter().enumerate().map(|it| parse(it).map(Arc::new)).collect()
    }

    fn parse(name: String, document: &RuleDocument) -> Result<Self, RuleError> {
        let refuse = |part: &str, message| RuleError { field: format!("{name}.{part}"), message };
        if document.limit.is_some() && document.then != Ruling::Allow {
            return Err(refuse("limit", "Only a rule that allows can have a limit.".into()));
        }
        if document.reason.as_ref().is_some_and(|it| it.chars().count() > LONGEST_REASON) {
            return Err(refuse("reason", format!("Give at most {LONGEST_REASON} characters.")));
        }
        let condition = Condition::parse(&document.when).map_err(|it| refuse("when", it))?;
        Ok(Self { name, document: document.clone(), condition })
    }

    /// Refuses a misspelt name, which would leave the rule protecting nothing. `actions` are those
    /// that the rule is written for.
    pub fn check(&self, actions: &[RuledAction<'_>]) -> Result<(), RuleError> {
        let refuse = |message| RuleError { field: format!("{}.when", self.name), message };
        let names = Vec::from_iter(actions.iter().map(|action| action.name));
        let effects = [Effect::Read, Effect::Write, Effect::Destructive].map(Effect::as_str);
        for (variable, word) in &self.condition.comparisons {
            let (what, known) = match variable {
                Variable::Action => ("action", names.as_slice()),
                Variable::Effect => ("effect", effects.as_slice()),
                Variable::Role => ("role", ROLES.as_slice()),
                Variable::User | Variable::App | Variable::EndUser => continue,
            };
            if !known.contains(&word.as_str()) {
                return Err(refuse(unknown(what, word, known)));
            }
        }
        let reached = Vec::from_iter(actions.iter().filter(|it| self.condition.can_match(it)));
        for path in &self.condition.paths {
            let problems = reached.iter().map(|action| check_path(action.schema, path).err());
            // The longest is the one that has a suggestion.
            let problems: Option<Vec<_>> = problems.collect();
            if let Some(problem) = problems.and_then(|all| all.into_iter().max_by_key(String::len))
            {
                return Err(refuse(problem));
            }
        }
        Ok(())
    }
}

impl ActionRules {
    pub fn new<'a>(
        rules: impl IntoIterator<Item = &'a Arc<Rule>>,
        action: RuledAction<'_>,
    ) -> Self {
        let mut fitted = Self::default();
        for rule in rules.into_iter().filter(|rule| rule.condition.can_match(&action)) {
            let guards = rule.condition.paths.iter().chain(&rule.condition.possible_paths);
            let guards = guards.filter_map(|path| KeyGuard::new(action.schema, path));
            let places = guards.map(|guard| fitted.place_of(guard)).collect();
            fitted.rules.push((rule.clone(), places));
        }
        fitted.rules.sort_by_key(|(rule, _)| rule.document.then != Ruling::Deny);
        fitted
    }

    pub fn is_empty(&self) -> bool {
        self.rules.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Rule> {
        self.rules.iter().map(|(rule, _)| &**rule)
    }

    /// Any `deny` that matches wins, and otherwise the first rule that does.
    pub fn judge(&self, call: &CallFacts<'_>) -> Option<Verdict<'_>> {
        let guards = self.guards.iter().enumerate();
        let misspelt =
            Vec::from_iter(guards.filter_map(|(at, it)| Some((at, it.check(call.args).err()?))));
        let deadline = OnceCell::new();
        self.rules.iter().find_map(|(rule, guards)| {
            let matched = match misspelt.iter().find(|(at, _)| guards.contains(at)) {
                Some((_, problem)) => Err(problem.clone()),
                None => rule.condition.evaluate(call, &deadline),
            };
            let ruling = match (&matched, rule.document.then) {
                (Ok(false), _) => return None,
                (Err(_), Ruling::Allow) => Ruling::Ask,
                (_, ruling) => ruling,
            };
            Some(Verdict { rule, ruling, failure: matched.err() })
        })
    }

    fn place_of(&mut self, guard: KeyGuard) -> usize {
        self.guards.iter().position(|known| *known == guard).unwrap_or_else(|| {
            self.guards.push(guard);
            self.guards.len() - 1
        })
    }
}

/// For a person, since it may quote a pinned value.
impl fmt::Display for Verdict<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let RuleDocument { reason, limit, .. } = &self.rule.document;
        write!(f, "The rule `{}` ", self.rule.name)?;
        self.failure.iter().try_for_each(|cause| write!(f, "failed ({cause}), and so "))?;
        match (self.ruling, limit) {
            (Ruling::Allow, Some(limit)) => write!(f, "allows this call, up to {limit}."),
            (Ruling::Allow, None) => f.write_str("allows this call."),
            (Ruling::Ask, _) => f.write_str("asks about this call."),
            (Ruling::Deny, _) => f.write_str("denies this call."),
        }?;
        reason.iter().try_for_each(|reason| write!(f, " {reason}"))
    }
}
