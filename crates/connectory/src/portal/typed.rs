//! JSON values as a person types them in a field.

use serde_json::Value;

/// A value as a person would type it: text bare, unless [`read`] would take that for something else.
pub(super) fn write(value: &Value) -> String {
    match value {
        Value::String(text)
            if !text.is_empty() && !text.contains(char::is_control) && read(text) == *value =>
        {
            text.clone()
        }
        _ => value.to_string(),
    }
}

pub(super) fn read(typed: &str) -> Value {
    serde_json::from_str(typed).unwrap_or_else(|_| typed.trim().into())
}

/// Set apart by commas, unless [`read_list`] would misread that.
pub(super) fn write_list(values: &[Value]) -> String {
    let bare = Vec::from_iter(values.iter().map(write)).join(", ");
    if read_list(&bare) == values { bare } else { Value::from(values).to_string() }
}

pub(super) fn read_list(typed: &str) -> Vec<Value> {
    serde_json::from_str(typed).unwrap_or_else(|_| {
        typed.split(',').filter(|item| !item.trim().is_empty()).map(read).collect()
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    fn any_value() -> impl Strategy<Value = Value> {
        let text = || {
            let lookalike = "null|true|007|-?1(\\.0|e3)?|\\[1?\\]|\\{\\}|\"a\"";
            prop_oneof![lookalike, "[a1 ,\"\\[\\]\t\r\n\u{a0}]{0,5}", any::<String>()]
        };
        let leaf = prop_oneof![
            any::<Option<bool>>().prop_map(Value::from),
            any::<i64>().prop_map(Value::from),
            any::<i16>().prop_map(|eighths| Value::from(f64::from(eighths) / 8.)),
            text().prop_map(Value::from),
        ];
        leaf.prop_recursive(2, 8, 3, move |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
                prop::collection::vec((text(), inner), 0..3).prop_map(Value::from_iter),
            ]
        })
    }

    /// A browser takes line breaks out of a text field, and a blank one is refused.
    fn fits_a_field(text: &str) -> bool {
        !text.contains(['\r', '\n']) && !text.trim().is_empty()
    }

    proptest! {
        #![proptest_config(Config { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn a_value_survives_a_form(value in any_value()) {
            prop_assert!(fits_a_field(&write(&value)));
            prop_assert_eq!(read(&write(&value)), value);
        }

        #[test]
        fn a_list_survives_a_form(values in prop::collection::vec(any_value(), 1..4)) {
            prop_assert!(fits_a_field(&write_list(&values)));
            prop_assert_eq!(read_list(&write_list(&values)), values);
        }
    }
}
