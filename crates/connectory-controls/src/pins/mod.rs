//! What a manager fixes or limits in a tool's arguments: `pin`, `allow` and `deny`.
//!
//! The schema only tells an agent about the rules; [`Pins::check`] enforces them. It cannot know
//! how leniently an upstream reads, so it refuses whatever a lenient one could take for a breach.

mod edit;
mod keys;
mod path;
mod spelling;
#[cfg(test)]
mod tests;

use connectory_toolkit::ToolError;
use edit::{Change, edit};
pub(crate) use keys::{KeyGuard, check_path};
use path::{Segment, Target};
use serde_json::{Map, Value, json};
use spelling::Denied;

use crate::quote::{listed, shortened};
use crate::schema::Rewriter;

/// Rules by dotted path, such as `owner` or `body.assignee`. A path passes through arrays.
#[derive(Default)]
pub struct Rules<'a> {
    pub pin: Vec<(&'a str, &'a Value)>,
    /// Pinned on the connection, and not declared by this action. Nothing is sent there.
    pub barred: Vec<&'a str>,
    pub allow: Vec<(&'a str, &'a [Value])>,
    pub deny: Vec<(&'a str, &'a [Value])>,
}

#[derive(Debug, thiserror::Error)]
pub enum PinError {
    #[error("{0}")]
    UnknownPath(String),
    #[error("The value {value} does not suit `{path}`: {reason}")]
    Value { path: String, value: String, reason: String },
    #[error("`allow` lists no value for `{0}`.")]
    NothingAllowed(String),
    #[error("`{0}` is pinned to a value that `allow` or `deny` rules out.")]
    Conflict(String),
}

/// Whether `schema` declares the argument at `path`.
pub fn has_path(schema: &Value, path: &str) -> bool {
    Target::find(schema, path).is_ok_and(|target| target.is_declared())
}

#[derive(Debug, Default)]
pub struct Pins {
    rules: Vec<Rule>,
}

#[derive(Debug)]
struct Rule {
    path: String,
    steps: Vec<Segment>,
    demand: Demand,
}

#[derive(Debug)]
enum Demand {
    Pin(Value),
    Bar,
    Limit(Limit, Omission),
}

#[derive(Debug)]
enum Limit {
    Allow(Vec<Value>),
    Deny(Denied),
}

/// What becomes of a call that leaves out a limited argument.
#[derive(Debug, PartialEq)]
enum Omission {
    /// The declared default keeps to the limit.
    Harmless,
    /// The declared default breaks the limit, so the argument is required.
    Refused,
    /// No default is declared, and the argument stays out.
    Unknown,
    /// No default is declared, and this is sent.
    Filled(Value),
}

impl Pins {
    /// Checks `rules` against `schema`, then edits it into the one that agents see.
    pub fn compile(rules: &Rules<'_>, schema: &mut Value) -> Result<Self, PinError> {
        let mut pins = Self::default();
        for &(path, value) in &rules.pin {
            let target = Target::find(schema, path)?;
            let demand = Demand::Pin(target.fit(value)?);
            pins.rules.retain(|earlier| earlier.path != path);
            pins.rules.push(Rule { path: path.to_owned(), steps: target.steps, demand });
        }
        // A pin inside a pinned object is applied after it.
        pins.rules.sort_by_key(|rule| rule.steps.len());
        for Target { path, steps, .. } in
            rules.barred.iter().filter_map(|path| Target::reach(schema, path))
        {
            pins.rules.push(Rule { path: path.to_owned(), steps, demand: Demand::Bar });
        }
        for &(path, values) in &rules.allow {
            if values.is_empty() {
                return Err(PinError::NothingAllowed(path.to_owned()));
            }
            pins.add_limit(Target::find(schema, path)?, values, Limit::Allow)?;
        }
        for &(path, values) in &rules.deny {
            let deny = |values: Vec<Value>| Limit::Deny(Denied::new(&values));
            pins.add_limit(Target::find(schema, path)?, values, deny)?;
        }
        pins.hide(schema);
        Ok(pins)
    }

    /// For a read, where leaving out a filter may ask for everything: a top-level argument with
    /// `allow` and no declared default gets the first allowed value as its default. A write must
    /// not do this, since it would change what the agent did not mention.
    #[must_use]
    pub fn filling_omitted(mut self, schema: &mut Value) -> Self {
        for index in 0..self.rules.len() {
            let Rule { steps, demand, .. } = &self.rules[index];
            let (Demand::Limit(Limit::Allow(values), Omission::Unknown), [step]) =
                (demand, steps.as_slice())
            else {
                continue;
            };
            let siblings = self.rules.iter().filter(|rule| rule.steps == *steps);
            let filling = values
                .iter()
                .map(|value| if step.is_list { json!([value]) } else { value.clone() })
                .find(|value| siblings.clone().all(|rule| rule.check_value(Some(value)).is_ok()));
            if let Demand::Limit(_, omission) = &mut self.rules[index].demand {
                *omission = filling.map_or(Omission::Refused, Omission::Filled);
            }
        }
        self.hide(schema);
        self
    }

    /// Edits a schema to show the rules, passing over the paths that it lacks.
    pub fn hide(&self, schema: &mut Value) {
        if self.rules.is_empty() {
            return;
        }
        Rewriter::run(schema, |rewriter, schema| {
            for Rule { steps, demand, .. } in &self.rules {
                let change = match demand {
                    Demand::Pin(_) | Demand::Bar => Change::Remove,
                    Demand::Limit(limit, omission) => Change::Limit(limit, omission),
                };
                rewriter.begin_change();
                edit(rewriter, schema, steps, change, &[]);
            }
        });
    }

    /// Refuses arguments that break a rule, or that an upstream could read as breaking one.
    pub fn check(&self, arguments: &Value) -> Result<(), ToolError> {
        let checked = self.rules.iter().try_for_each(|rule| rule.check(Some(arguments), 0));
        checked.map_err(ToolError::invalid_arguments)
    }

    /// Only `allow` and `deny`, for values that were filled in after [`Self::apply`].
    pub fn check_limits(&self, arguments: &Value) -> Result<(), ToolError> {
        let mut limits = self.rules.iter().filter(|rule| matches!(rule.demand, Demand::Limit(..)));
        limits
            .try_for_each(|rule| rule.check(Some(arguments), 0))
            .map_err(ToolError::invalid_arguments)
    }

    /// Adds the pinned values to arguments that have passed [`Self::check`].
    pub fn apply(&self, arguments: &mut Value) {
        for Rule { steps, demand, .. } in &self.rules {
            match demand {
                Demand::Pin(value) => set(arguments, steps, value),
                Demand::Limit(_, Omission::Filled(value))
                    if arguments.get(&steps[0].name).is_none() =>
                {
                    set(arguments, steps, value);
                }
                Demand::Bar | Demand::Limit(..) => {}
            }
        }
    }

    fn add_limit(
        &mut self,
        target: Target<'_>,
        values: &[Value],
        limit: fn(Vec<Value>) -> Limit,
    ) -> Result<(), PinError> {
        let limit = limit(target.fit_elements(values)?);
        let omission = match target.default() {
            Some(default) if limit.permits(default) => Omission::Harmless,
            Some(_) => Omission::Refused,
            None => Omission::Unknown,
        };
        let demand = Demand::Limit(limit, omission);
        let rule = Rule { path: target.path.to_owned(), steps: target.steps, demand };
        let is_pinned = self
            .rules
            .iter()
            .any(|pin| matches!(pin.demand, Demand::Pin(_)) && rule.steps.starts_with(&pin.steps));
        if is_pinned {
            let mut pinned = Value::Object(Map::new());
            self.apply(&mut pinned);
            return rule.check(Some(&pinned), 0).map_err(|_| PinError::Conflict(rule.path));
        }
        self.rules.push(rule);
        Ok(())
    }
}

impl Rule {
    /// Checks `value`, which is what the agent sent for the first `depth` steps of the path.
    fn check(&self, value: Option<&Value>, depth: usize) -> Result<(), String> {
        let Some(step) = self.steps.get(depth) else { return self.check_value(value) };
        let is_list = depth > 0 && self.steps[depth - 1].is_list;
        // A bar puts no value in place, so it needs no particular shape around it.
        let is_bar = matches!(self.demand, Demand::Bar);
        match value {
            Some(Value::Object(members)) => {
                if let Some(key) = members.keys().find(|key| step.is_imitated_by(key)) {
                    return Err(self.imitation(key, depth));
                }
                self.check(members.get(&step.name), depth + 1)
            }
            Some(Value::Array(items)) if is_list || is_bar => {
                items.iter().try_for_each(|item| self.check(Some(item), depth))
            }
            None if is_list => Ok(()),
            None => self.check(None, depth + 1),
            Some(_) if is_bar => Ok(()),
            Some(Value::Null) if matches!(self.demand, Demand::Limit(..)) => {
                self.check(None, depth)
            }
            Some(_) => {
                let parent: Vec<_> = self.steps[..depth].iter().map(|step| &*step.name).collect();
                let shape = if is_list { "an array of objects" } else { "an object" };
                Err(format!("`{}` must be {shape}.", parent.join(".")))
            }
        }
    }

    fn check_value(&self, value: Option<&Value>) -> Result<(), String> {
        let path = &self.path;
        let Demand::Limit(limit, omission) = &self.demand else {
            let refusal = || format!("`{path}` is pinned by this connection. Leave it out.");
            return value.map_or(Ok(()), |_| Err(refusal()));
        };
        let is_permitted = match (value, omission) {
            (None, _) => *omission != Omission::Refused,
            // An upstream reads an empty value as none at all.
            (Some(value), Omission::Refused | Omission::Filled(_)) if is_empty(value) => {
                matches!(limit, Limit::Allow(values) if values.contains(value))
            }
            (Some(value), _) => limit.permits(value),
        };
        match (limit, value) {
            _ if is_permitted => Ok(()),
            (Limit::Allow(values), _) => {
                Err(format!("`{path}` must be one of {} on this connection.", listed(values)))
            }
            (Limit::Deny(_), Some(value)) => Err(format!(
                "This connection denies {} for `{path}`. Send another value.",
                shortened(value)
            )),
            (Limit::Deny(_), None) => {
                Err(format!("`{path}` is required, since this connection denies its default."))
            }
        }
    }

    fn imitation(&self, key: &str, depth: usize) -> String {
        let (key, name) = (shortened(key), &self.steps[depth].name);
        if !matches!(self.demand, Demand::Limit(..)) && depth + 1 == self.steps.len() {
            let path = &self.path;
            return format!("`{key}` could be read as `{path}`, which is pinned. Leave it out.");
        }
        format!("`{key}` could be read as `{name}`. Use exactly that name, or leave it out.")
    }
}

impl Limit {
    fn permits(&self, value: &Value) -> bool {
        match (self, value) {
            (Self::Deny(denied), _) => !denied.occurs_in(value),
            (Self::Allow(values), _) if values.iter().any(|one| spelling::same(one, value)) => true,
            (Self::Allow(_), Value::Array(items)) => items.iter().all(|item| self.permits(item)),
            (Self::Allow(_), _) => false,
        }
    }
}

fn is_empty(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.trim().is_empty(),
        Value::Array(items) => items.iter().all(is_empty),
        Value::Object(members) => members.is_empty(),
        Value::Bool(_) | Value::Number(_) => false,
    }
}

fn set(parent: &mut Value, steps: &[Segment], value: &Value) {
    match (parent, steps) {
        (Value::Array(items), _) => items.iter_mut().for_each(|item| set(item, steps, value)),
        (Value::Object(members), [last]) => {
            members.insert(last.name.clone(), value.clone());
        }
        // Missing objects are made, but a missing array has no element to pin.
        (Value::Object(members), [step, rest @ ..])
            if members.contains_key(&step.name)
                || steps[..rest.len()].iter().all(|step| !step.is_list) =>
        {
            set(members.entry(&step.name).or_insert_with(|| Map::new().into()), rest, value);
        }
        _ => {}
    }
}
