//! Evaluating a condition, within a fixed cost.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::sync::OnceLock;
use std::time::Duration;

use cel::common::types::{
    CelBool, CelDouble, CelInt, CelList, CelMap, CelNull, CelString, CelUInt,
};
use cel::common::value::{CowVal, Val};
use cel::context::VariableResolver;
use cel::{Context, Deadline, ExecutionError};
use connectory_toolkit::Arguments;
use serde_json::Value;

use super::condition::{Condition, INPUT_PREFIX, Input, Variable};
use super::{CallFacts, RuledAction, functions};
use crate::quote::shortened;

/// Of one argument that a rule reads.
const MOST_VALUES: usize = 10_000;
const MOST_TEXT_BYTES: usize = 1 << 20;
/// For all the loops of one call's rules. Counting their turns does not bound the text they scan.
const LOOPS_MAY_TAKE: Duration = Duration::from_millis(250);

/// As much of a call as is known. CEL treats the rest as an error, which `&&` and `||` overlook
/// only where it cannot change their answer.
#[derive(Default)]
struct Known<'a> {
    inputs: &'a [Input],
    action: Option<(&'a str, &'static str)>,
    call: Option<&'a CallFacts<'a>>,
    /// Why an argument could not be read.
    problem: OnceLock<String>,
}

/// What is left to spend on converting one argument.
struct Budget {
    values: usize,
    bytes: usize,
}

impl Condition {
    pub(super) fn evaluate(
        &self,
        call: &CallFacts<'_>,
        deadline: &OnceCell<Deadline>,
    ) -> Result<bool, String> {
        let action = Some((call.action, call.effect.as_str()));
        let known = Known { inputs: &self.inputs, action, call: Some(call), ..Known::default() };
        match self.run(&known, deadline) {
            Ok(cel::Value::Bool(answer)) => Ok(answer),
            Ok(_) => Err(neither_true_nor_false()),
            Err(error) => Err(known.problem.into_inner().unwrap_or_else(|| shortened(&error))),
        }
    }

    /// False only if no call of the action can match.
    pub(super) fn can_match(&self, action: &RuledAction<'_>) -> bool {
        let action = Some((action.name, action.effect.as_str()));
        let known = Known { inputs: &self.inputs, action, ..Known::default() };
        !matches!(self.run(&known, &OnceCell::new()), Ok(cel::Value::Bool(false)))
    }

    /// Refuses what fails whatever the call.
    pub(super) fn check_constant(&self) -> Result<(), String> {
        match self.run(&Known { inputs: &self.inputs, ..Known::default() }, &OnceCell::new()) {
            Ok(cel::Value::Bool(_)) | Err(ExecutionError::UndeclaredReference(_)) => Ok(()),
            Ok(_) => Err(neither_true_nor_false()),
            Err(error) => Err(format!("This cannot be evaluated: {}.", shortened(&error))),
        }
    }

    fn run(&self, known: &Known<'_>, deadline: &OnceCell<Deadline>) -> cel::ResolveResult {
        let mut context = Context::with_env(functions::environment().clone());
        context.set_variable_resolver(known);
        if self.has_loop {
            context.set_interrupt(deadline.get_or_init(|| Deadline::after(LOOPS_MAY_TAKE)));
        }
        context.resolve(&self.expression)
    }
}

impl VariableResolver for Known<'_> {
    fn resolve<'b>(&'b self, name: &str) -> Option<CowVal<'b, 'b>> {
        let input = self.inputs.get(name.strip_prefix(INPUT_PREFIX)?.parse::<usize>().ok()?)?;
        let (keys, read) = match input {
            Input::Pattern(pattern) => return Some(CowVal::Borrowed(pattern)),
            Input::Variable(variable) => {
                return self.word(*variable).map(|word| CowVal::owned(CelString::from(word)));
            }
            Input::Argument(keys) => (keys, argument(self.call?.args, keys).map(CowVal::Owned)),
            Input::Presence(keys) => {
                let is_given = find(self.call?.args, keys).map(|found| found.is_some());
                (keys, is_given.map(|it| CowVal::owned(CelBool::from(it))))
            }
        };
        let note = |problem| {
            let path = keys.iter().fold("args".to_owned(), |path, key| path + "." + key);
            self.problem.get_or_init(|| format!("`{path}` {problem}"));
        };
        read.map_err(note).ok()
    }
}

impl Known<'_> {
    fn word(&self, variable: Variable) -> Option<&str> {
        match variable {
            Variable::Action => self.action.map(|(name, _)| name),
            Variable::Effect => self.action.map(|(_, effect)| effect),
            Variable::User => self.call.map(|call| call.user),
            Variable::Role => self.call.map(|call| call.role),
            Variable::App => self.call.map(|call| call.app),
            Variable::EndUser => self.call.map(|call| call.end_user),
        }
    }
}

fn argument<'a>(args: &'a Arguments, keys: &[String]) -> Result<Box<dyn Val + 'a>, &'static str> {
    let mut budget = Budget { values: MOST_VALUES, bytes: MOST_TEXT_BYTES };
    let converted = match keys {
        [] => budget.convert_object(args),
        _ => budget.convert(find(args, keys)?.ok_or("was not given; test for it with `has`")?),
    };
    converted.ok_or("is more than a rule reads, which is 10,000 values and 1 MiB of text")
}

fn find<'a>(args: &'a Arguments, keys: &[String]) -> Result<Option<&'a Value>, &'static str> {
    let Some((first, rest)) = keys.split_first() else { return Ok(None) };
    rest.iter().try_fold(args.get(first), |parent, key| match parent {
        None | Some(Value::Null) => Ok(None),
        Some(Value::Object(members)) => Ok(members.get(key)),
        Some(_) => Err("is inside something that is not an object"),
    })
}

impl Budget {
    fn convert<'a>(&mut self, value: &'a Value) -> Option<Box<dyn Val + 'a>> {
        self.values = self.values.checked_sub(1)?;
        Some(match value {
            Value::Null => Box::new(CelNull),
            Value::Bool(flag) => Box::new(CelBool::from(*flag)),
            Value::Number(number) => match (number.as_i64(), number.as_u64()) {
                (Some(whole), _) => Box::new(CelInt::from(whole)),
                (_, Some(large)) => Box::new(CelUInt::from(large)),
                _ => Box::new(CelDouble::from(number.as_str().parse::<f64>().ok()?)),
            },
            Value::String(text) => Box::new(CelString::from(self.text(text)?)),
            Value::Array(items) => {
                let items: Option<Vec<_>> = items.iter().map(|item| self.convert(item)).collect();
                Box::new(CelList::from(items?))
            }
            Value::Object(members) => self.convert_object(members)?,
        })
    }

    fn convert_object<'a>(&mut self, members: &'a Arguments) -> Option<Box<dyn Val + 'a>> {
        let members = members.iter();
        let members: Option<HashMap<_, _>> =
            members.map(|(key, it)| Some((self.text(key)?.into(), self.convert(it)?))).collect();
        Some(Box::new(CelMap::from(members?)))
    }

    fn text<'a>(&mut self, text: &'a str) -> Option<&'a str> {
        self.bytes = self.bytes.checked_sub(text.len())?;
        Some(text)
    }
}

fn neither_true_nor_false() -> String {
    "The condition is neither true nor false.".into()
}
