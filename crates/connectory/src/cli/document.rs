//! Documents from files. `${NAME}` is filled here, from the CLI's own environment, after parsing,
//! so that a variable's value is only ever text.

use std::collections::BTreeSet;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use connectory_document::{DocumentError, read_strictly};
use connectory_namespace::document;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::output::joined;

/// Checks the file as a `T` here, where an error can name it. It is sent on as it was written,
/// since a `T` has no way to write its secrets out.
pub(super) fn read<T: DeserializeOwned>(path: &Path) -> Result<Value> {
    let name = path.display().to_string();
    let bytes = bytes(path)?;
    let mut written = read_strictly(&name, &bytes).map_err(|it| with_quoting_hint(it, &bytes))?;
    fill(&mut written, &|name| std::env::var(name).ok()).with_context(|| name.clone())?;
    document::parse::<T>(written.clone()).with_context(|| name)?;
    Ok(written)
}

/// JSON or YAML in which no variable is filled in.
pub(super) fn as_written(path: &Path) -> Result<Value> {
    Ok(connectory_document::read(&path.to_string_lossy(), &bytes(&portable(path))?)?)
}

/// `-` is standard input.
pub(super) fn bytes(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let read = match path.to_str() {
        Some("-") => std::io::stdin().read_to_end(&mut bytes).map(|_| bytes),
        _ => std::fs::read(portable(path)),
    };
    read.with_context(|| format!("Cannot read {}", path.display()))
}

/// Takes `.\toolbox.yaml`, as it is typed for Windows, on any system.
pub(super) fn portable(path: &Path) -> PathBuf {
    match path.to_str() {
        Some(text) if !path.exists() => text.replace('\\', "/").into(),
        _ => path.to_owned(),
    }
}

/// Between braces or brackets, YAML takes a variable's braces for its own.
fn with_quoting_hint(mut error: DocumentError, bytes: &[u8]) -> DocumentError {
    let text = String::from_utf8_lossy(bytes);
    let line = error.position.and_then(|(line, _)| text.lines().nth(line.checked_sub(1)? as usize));
    if line.is_some_and(|line| line.contains("${")) {
        error.problem += "; inside {…} or […], put a variable in quotes: \"${NAME}\"";
    }
    error
}

/// Names at once all the variables that are not set.
fn fill(document: &mut Value, variable: &impl Fn(&str) -> Option<String>) -> Result<()> {
    let mut unset = BTreeSet::new();
    let mut look_up = |name: &str| {
        let value = variable(name);
        unset.extend(value.is_none().then(|| name.to_owned()));
        value.unwrap_or_default()
    };
    if let Err(place) = fill_within(document, &mut look_up) {
        // The text is not repeated, since it may hold a secret.
        bail!(
            "{}: A variable is written ${{NAME}}, with only letters, digits and `_`. Write $${{ \
             for a literal ${{.",
            place.trim_start_matches('.')
        );
    }
    match unset.len() {
        0 => Ok(()),
        1 => bail!("The environment variable {} is not set.", joined(unset)),
        _ => bail!("The environment variables {} are not set.", joined(unset)),
    }
}

/// Fails with the place of a `${` that starts no variable.
fn fill_within(value: &mut Value, variable: &mut impl FnMut(&str) -> String) -> Result<(), String> {
    match value {
        Value::String(text) => *text = filled(text, variable).ok_or_else(String::new)?,
        Value::Array(items) => {
            for (index, item) in items.iter_mut().enumerate() {
                fill_within(item, variable).map_err(|place| format!("[{index}]{place}"))?;
            }
        }
        Value::Object(members) => {
            for (name, member) in members {
                fill_within(member, variable).map_err(|place| format!(".{name}{place}"))?;
            }
        }
        _ => {}
    }
    Ok(())
}

/// `$${` is a literal `${`.
fn filled(mut text: &str, variable: &mut impl FnMut(&str) -> String) -> Option<String> {
    let is_name = |name: &str| {
        !name.is_empty() && name.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'_')
    };
    let mut filled = String::new();
    while let Some((before, rest)) = text.split_once("${") {
        text = if let Some(before) = before.strip_suffix('$') {
            filled.extend([before, "${"]);
            rest
        } else {
            let (name, after) = rest.split_once('}').filter(|(name, _)| is_name(name))?;
            filled.extend([before, &variable(name)]);
            after
        };
    }
    Some(filled + text)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    #[test]
    fn an_unset_variable_is_named() {
        let error = fill(&mut "a ${MISSING}".into(), &|_| None).unwrap_err();
        assert_eq!(error.to_string(), "The environment variable MISSING is not set.");
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn values_and_escaped_text_are_never_expanded(text in "[${}A ]{0,12}", value in "[${}A ]{0,12}") {
            let written = format!("{} ${{A}}", text.replace("${", "$${"));
            prop_assert_eq!(filled(&written, &mut |_| value.clone()), Some(format!("{text} {value}")));
        }
    }
}
