//! The `${…}` variables that MCP clients allow in their files, and the one that a request fills.

use std::path::Path;

use http::header::AUTHORIZATION;
use http::{HeaderMap, HeaderName};

/// Text in which only headers are left to fill.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Template(Vec<Part>);

#[derive(Clone, Debug, PartialEq)]
enum Part {
    Text(String),
    Header(HeaderName),
}

pub(crate) struct Variables<'a> {
    pub(crate) workspace: &'a Path,
    pub(crate) environment: &'a dyn Fn(&str) -> Option<String>,
}

impl Variables<'_> {
    /// One pass, so that a value is never read as a variable.
    pub(crate) fn template(&self, mut text: &str) -> Result<Template, String> {
        let mut parts = Vec::new();
        while let Some((before, rest)) = text.split_once("${")
            && let Some((variable, after)) = rest.split_once('}')
        {
            parts.extend([Part::Text(before.to_owned()), self.part(variable)?]);
            text = after;
        }
        parts.push(Part::Text(text.to_owned()));
        Ok(Template(parts))
    }

    /// For a command line or a path, where a caller must have no say.
    pub(crate) fn text(&self, text: &str) -> Result<String, String> {
        self.template(text)?
            .fill(&HeaderMap::new())
            .map_err(|_| "`${header:…}` can stand only in `env`.".to_owned())
    }

    fn part(&self, variable: &str) -> Result<Part, String> {
        if let Some(name) = variable.strip_prefix("header:") {
            return header(name.trim()).map(Part::Header);
        }
        if let Some(input) = variable.strip_prefix("input:") {
            return Err(format!(
                "Nobody is here to type `{input}`. Write `${{env:NAME}}` for one value that everyone \
                 shares, or `${{header:X-Api-Key}}` for each person's own."
            ));
        }
        let variable = variable.strip_prefix("env:").unwrap_or(variable);
        let (name, default) =
            variable.split_once(":-").map_or((variable, None), |it| (it.0, Some(it.1)));
        let value = match name {
            "workspaceFolder" => Some(self.workspace.display().to_string()),
            "userHome" => (self.environment)("HOME"),
            "pathSeparator" | "/" => Some("/".to_owned()),
            _ if name.starts_with("CONNECTORY_") => {
                return Err(format!("No program is given `{name}`."));
            }
            _ => (self.environment)(name),
        };
        let value = value.or(default.map(str::to_owned));
        value.map(Part::Text).ok_or_else(|| format!("The variable `{name}` is not set."))
    }
}

impl Template {
    /// Fails with the name of a header that is missing.
    pub(crate) fn fill(&self, headers: &HeaderMap) -> Result<String, &HeaderName> {
        let texts = self.0.iter().map(|part| match part {
            Part::Text(text) => Ok(text.as_str()),
            Part::Header(name) => headers
                .get(name)
                .and_then(|value| str::from_utf8(value.as_bytes()).ok())
                .ok_or(name),
        });
        texts.collect()
    }

    pub(crate) fn headers(&self) -> impl Iterator<Item = &HeaderName> {
        self.0.iter().filter_map(|part| match part {
            Part::Header(name) => Some(name),
            Part::Text(_) => None,
        })
    }
}

fn header(name: &str) -> Result<HeaderName, String> {
    let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
    match HeaderName::try_from(name).ok().filter(|_| is_plain) {
        Some(AUTHORIZATION) => {
            Err("`Authorization` carries the host's token, which no program is given.".into())
        }
        Some(name) => Ok(name),
        None => Err(format!("`{name}` is not a header's name.")),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    fn read(text: &str, value: &str) -> Result<Template, String> {
        let environment = |name: &str| (name != "UNSET").then(|| value.to_owned());
        Variables { workspace: Path::new("/site"), environment: &environment }.template(text)
    }

    #[test]
    fn the_hosts_token_cannot_be_named() {
        for text in
            ["${header:authorization}", "${header: AUTHORIZATION}", "${env:CONNECTORY_HOST_TOKEN}"]
        {
            assert!(read(text, "").unwrap_err().contains("program is given"), "{text}");
        }
    }

    #[test]
    fn each_clients_spelling_is_filled() {
        let template = read("${workspaceFolder}:${env:A}:${A}:${UNSET:-d}:$A", "v").unwrap();
        assert_eq!(template.fill(&HeaderMap::new()).unwrap(), "/site:v:v:d:$A");
        assert!(read("${UNSET}", "").unwrap_err().contains("not set"));
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn a_value_is_never_read_as_a_variable(value in r"([a-z:{}$]|\$\{header:k\}|\$\{A\}){0,8}") {
            let headers = HeaderMap::from_iter([(HeaderName::from_static("k"), value.parse().unwrap())]);
            let filled = read("${A} ${header:K}", &value).unwrap().fill(&headers).unwrap();
            prop_assert_eq!(filled, format!("{value} {value}"));
        }
    }
}
