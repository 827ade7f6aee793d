//! Text with holes: Power Platform's policy expressions, and the `{name}` of paths and servers.

use crate::error::Obstacle;

/// The pattern that every path fits.
pub(crate) const ANY_SEGMENTS: &str = "**";

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Part {
    Text(String),
    /// A connection parameter or a server variable. It may turn out to be a secret.
    Setting {
        name: String,
        default: Option<String>,
    },
    Header {
        name: String,
        default: Option<String>,
    },
    Query {
        name: String,
        default: Option<String>,
    },
    /// `{name}`
    Variable(String),
}

impl Part {
    pub(crate) fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub(crate) fn variable(&self) -> Option<&str> {
        if let Self::Variable(name) = self { Some(name) } else { None }
    }
}

pub(crate) type Template = Vec<Part>;

/// Splits `text` at each `{name}`. Other braces are text.
pub(crate) fn variables(mut text: &str) -> Template {
    let mut template = Template::new();
    while let Some((before, after)) = text.split_once('}') {
        match before.rsplit_once('{') {
            Some((literal, name)) if !name.is_empty() => {
                push_text(&mut template, literal);
                template.push(Part::Variable(name.to_owned()));
            }
            _ => push_text(&mut template, &text[..=before.len()]),
        }
        text = after;
    }
    push_text(&mut template, text);
    template
}

/// A path variable's name, and the segments that it spans if it is written `{+name}`, `{name+}` or
/// `{name=projects/*}`.
pub(crate) fn path_variable(written: &str) -> (&str, Option<&str>) {
    match (written.split_once('='), written.trim_matches('+')) {
        (Some((name, pattern)), _) => (name, Some(pattern).filter(|pattern| *pattern != "*")),
        (None, name) => (name, (name != written).then_some(ANY_SEGMENTS)),
    }
}

/// Splits `text` at each call, whether it is written `@f(…)`, `@{f(…)}` or `{@f(…)}`.
pub(crate) fn expressions(source: &str) -> Result<Template, Obstacle> {
    let puzzled = || Obstacle::new(format!("the policy expression `{source}` is not understood"));
    let mut template = Template::new();
    let mut rest = source;
    while let Some((before, after)) = rest.split_once('@') {
        let (literal, call, closing) = match (before.strip_suffix('{'), after.strip_prefix('{')) {
            (Some(literal), None) => (literal, after, "}"),
            (_, Some(call)) => (before, call, "}"),
            (None, None) => (before, after, ""),
        };
        let name_end = call.find(|c: char| !c.is_ascii_alphabetic()).unwrap_or(call.len());
        let (function, call) = call.split_at(name_end);
        match call.strip_prefix('(').filter(|_| !function.is_empty()) {
            Some(call) => {
                let (part, after) = self::call(function, call).ok_or_else(puzzled)?;
                push_text(&mut template, literal);
                template.push(part);
                rest = after.strip_prefix(closing).ok_or_else(puzzled)?;
            }
            None => {
                push_text(&mut template, &rest[..=before.len()]);
                rest = after;
            }
        }
    }
    push_text(&mut template, rest);
    Ok(template)
}

/// Like [`expressions`], for a path, which may have variables too.
pub(crate) fn path(source: &str) -> Result<Template, Obstacle> {
    let split = |part| match part {
        Part::Text(text) => variables(&text),
        other => vec![other],
    };
    Ok(expressions(source)?.into_iter().flat_map(split).collect())
}

/// What stands before the first `separator` in the template's text, and what stands after it.
pub(crate) fn split_once(template: &[Part], separator: char) -> (Template, Option<Template>) {
    for (index, part) in template.iter().enumerate() {
        if let Part::Text(text) = part
            && let Some((left, right)) = text.split_once(separator)
        {
            let (mut before, mut after) = (template[..index].to_vec(), Template::new());
            push_text(&mut before, left);
            push_text(&mut after, right);
            after.extend_from_slice(&template[index + 1..]);
            return (before, Some(after));
        }
    }
    (template.to_vec(), None)
}

/// The name and default of each setting in `template`.
pub(crate) fn settings(template: &[Part]) -> impl Iterator<Item = (&str, Option<&str>)> {
    template.iter().filter_map(|part| match part {
        Part::Setting { name, default } => Some((name.as_str(), default.as_deref())),
        _ => None,
    })
}

pub(crate) fn push_text(template: &mut Template, text: &str) {
    match template.last_mut() {
        Some(Part::Text(last)) => last.push_str(text),
        _ if text.is_empty() => {}
        _ => template.push(Part::Text(text.to_owned())),
    }
}

/// Reads `'name'[, 'default'])`, and returns what follows too.
fn call<'a>(function: &str, arguments: &'a str) -> Option<(Part, &'a str)> {
    let (name, rest) = quoted(arguments)?;
    let (default, rest) = match rest.strip_prefix(',') {
        Some(rest) => quoted(rest).map(|(default, rest)| (Some(default), rest))?,
        None => (None, rest),
    };
    let part = match function.to_ascii_lowercase().as_str() {
        "connectionparameters" => Part::Setting { name, default },
        "headers" => Part::Header { name, default },
        "queryparameters" => Part::Query { name, default },
        _ => return None,
    };
    Some((part, rest.strip_prefix(')')?))
}

fn quoted(text: &str) -> Option<(String, &str)> {
    let text = text.trim_start();
    let quote = text.chars().next().filter(|c| matches!(c, '\'' | '"'))?;
    let (inside, rest) = text[1..].split_once(quote)?;
    Some((inside.to_owned(), rest.trim_start()))
}
