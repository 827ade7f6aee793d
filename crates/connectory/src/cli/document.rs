//! Documents from files. `${NAME}` is filled here, from the CLI's own environment, after parsing,
//! so that a variable's value is only ever text.

use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, anyhow};
use connectory_namespace::document;
use serde::de::DeserializeOwned;
use serde_json::Value;

/// Checks the file as a `T` here, where an error can name it. It is sent on as it was written,
/// since a `T` has no way to write its secrets out.
pub(super) fn read<T: DeserializeOwned>(path: &Path) -> Result<Value> {
    let name = path.display().to_string();
    let mut written = connectory_openapi::document::read(&name, &bytes(path)?)?;
    fill(&mut written, &|name| std::env::var(name).ok()).with_context(|| name.clone())?;
    document::parse::<T>(written.clone()).with_context(|| name)?;
    Ok(written)
}

/// `-` is standard input.
pub(super) fn bytes(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let read = match path.to_str() {
        Some("-") => std::io::stdin().read_to_end(&mut bytes).map(|_| bytes),
        _ => std::fs::read(path),
    };
    read.with_context(|| format!("Cannot read {}", path.display()))
}

fn fill(value: &mut Value, variable: &impl Fn(&str) -> Option<String>) -> Result<()> {
    match value {
        Value::String(text) => *text = filled(text, variable)?,
        Value::Array(items) => items.iter_mut().try_for_each(|item| fill(item, variable))?,
        Value::Object(members) => members.values_mut().try_for_each(|it| fill(it, variable))?,
        _ => {}
    }
    Ok(())
}

/// `$${` is a literal `${`.
fn filled(mut text: &str, variable: &impl Fn(&str) -> Option<String>) -> Result<String> {
    let mut filled = String::new();
    while let Some((before, rest)) = text.split_once("${") {
        let is_name = |name: &str| {
            !name.is_empty() && name.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'_')
        };
        text = match (before.strip_suffix('$'), rest.split_once('}')) {
            (None, Some((name, after))) if is_name(name) => {
                let unset = || anyhow!("The environment variable {name} is not set.");
                filled.extend([before, &variable(name).ok_or_else(unset)?]);
                after
            }
            (escaped, _) => {
                filled.extend([escaped.unwrap_or(before), "${"]);
                rest
            }
        };
    }
    Ok(filled + text)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    #[test]
    fn an_unset_variable_is_named() {
        let error = filled("a ${MISSING}", &|_| None).unwrap_err();
        assert_eq!(error.to_string(), "The environment variable MISSING is not set.");
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn values_and_escaped_text_are_never_expanded(text in "[${}A ]{0,12}", value in "[${}A ]{0,12}") {
            let written = format!("{} ${{A}}", text.replace("${", "$${"));
            prop_assert_eq!(filled(&written, &|_| Some(value.clone())).unwrap(), format!("{text} {value}"));
        }
    }
}
