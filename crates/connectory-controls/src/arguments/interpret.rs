//! Taking what a client sent for what it meant, where the schema leaves only one reading.
//!
//! This comes before pins, rules and approval, so that they all see the value that will be sent.

use connectory_json::opens_container;
use connectory_toolkit::ToolError;
use serde_json::{Map, Number, Value};

use super::parse::{MOST_VALUES, read};
use crate::decimal::Decimal;
use crate::schema::{Declaration, Place, Types};

/// The most digits that are written out. It bounds what `1e400` can grow to.
const LONGEST_INTEGER: usize = 40;

/// Whether there is anything in `value` that could have been meant otherwise.
pub(super) fn is_open_to_doubt(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Bool(_) => false,
        Value::Number(number) => as_integer(number).is_some(),
        Value::String(text) => opens_container(text),
        Value::Array(items) => items.iter().any(is_open_to_doubt),
        Value::Object(members) => members.values().any(is_open_to_doubt),
    }
}

/// In arguments that are valid as they stand, only the spelling of integers changes.
pub(super) fn interpret(
    root: &Value,
    is_valid: bool,
    arguments: &mut Value,
) -> Result<(), ToolError> {
    let allowance = MOST_VALUES.saturating_sub(count(arguments));
    let place = Place::exact(root, vec![Declaration { schema: root, is_alternative: false }]);
    Interpreter { root, is_valid, allowance }.value(&place, arguments, 1)
}

struct Interpreter<'a> {
    root: &'a Value,
    is_valid: bool,
    /// How many more values and keys strings of JSON may bring.
    allowance: usize,
}

impl<'a> Interpreter<'a> {
    fn value(
        &mut self,
        place: &Place<'a>,
        value: &mut Value,
        level: usize,
    ) -> Result<(), ToolError> {
        match value {
            Value::Number(number) => {
                if let Some(integer) = as_integer(number)
                    && let types = place.types()
                    && types.has(Types::INTEGER)
                    && !types.has(Types::FRACTION)
                {
                    *number = integer;
                }
            }
            Value::String(text) if !self.is_valid && opens_container(text) => {
                let is_array = text.trim_start().starts_with('[');
                let types = place.types();
                if !types.has(Types::STRING)
                    && types.has(if is_array { Types::ARRAY } else { Types::OBJECT })
                {
                    *value = read(text, level, self.allowance)?;
                    self.allowance = self.allowance.saturating_sub(count(value));
                    self.value(place, value, level)?;
                }
            }
            // Items that have each their own schema are left as they are.
            Value::Array(items) if place.values("prefixItems").next().is_none() => {
                let inner = Place::exact(self.root, place.under("items"));
                items.iter_mut().try_for_each(|item| self.value(&inner, item, level + 1))?;
            }
            Value::Object(members) => self.object(place, members, level)?,
            _ => {}
        }
        Ok(())
    }

    fn object(
        &mut self,
        place: &Place<'a>,
        members: &mut Map<String, Value>,
        level: usize,
    ) -> Result<(), ToolError> {
        let mut outcome = Ok(());
        members.retain(|name, member| {
            if outcome.is_err() || !is_open_to_doubt(member) {
                return true;
            }
            let mut declarations = place.property(name);
            if declarations.is_empty() && place.values("patternProperties").next().is_none() {
                declarations = place.under("additionalProperties");
            }
            let inner = Place::exact(self.root, declarations);
            if member.is_null() {
                return self.is_valid || inner.types().has(Types::NULL) || place.requires(name);
            }
            outcome = self.value(&inner, member, level + 1);
            true
        });
        outcome
    }
}

/// A whole number that is written with a fraction or an exponent, written without.
fn as_integer(number: &Number) -> Option<Number> {
    let text = Some(number.as_str()).filter(|text| text.contains(['.', 'e', 'E']))?;
    Decimal::parse(text)?.as_integer(LONGEST_INTEGER)?.parse().ok()
}

fn count(value: &Value) -> usize {
    1 + match value {
        Value::Array(items) => items.iter().map(count).sum(),
        Value::Object(members) => {
            1 + members.values().map(|member| 1 + count(member)).sum::<usize>()
        }
        _ => 0,
    }
}
