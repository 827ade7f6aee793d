//! The file that people already have from Claude Desktop, Cursor or VS Code.

use std::path::{Path, PathBuf};

use connectory_toolkit::lenient::plain;
use http::HeaderName;
use indexmap::{IndexMap, IndexSet};
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::HostError;
use crate::access::{Access, Protected};
use crate::variables::{Template, Variables};

/// A client's own fields are passed over, but a slip in one of these would be a puzzle.
const OWN_FIELDS: [&str; 2] = ["paths", "network"];
const READ_ONLY: &str = ":ro";

/// The entries of a file that are programs to run.
pub struct Programs {
    pub entries: IndexMap<String, Entry>,
    /// Each other entry's name, and why it is not served.
    pub skipped: Vec<(String, &'static str)>,
}

pub struct Entry {
    pub(crate) program: PathBuf,
    pub(crate) args: Vec<String>,
    pub(crate) env: Vec<(String, Template)>,
    pub(crate) cwd: Option<PathBuf>,
    pub(crate) access: Access,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Written {
    command: Option<String>,
    #[serde(default)]
    args: Vec<Value>,
    #[serde(default)]
    env: Map<String, Value>,
    env_file: Option<String>,
    cwd: Option<String>,
    #[serde(default)]
    disabled: bool,
    #[serde(default)]
    paths: Vec<String>,
    #[serde(default)]
    network: bool,
}

impl Programs {
    /// `document` was read from `file`. No program may reach the `secret` folders.
    pub fn read(document: &Value, file: &Path, secret: &[&Path]) -> Result<Self, HostError> {
        let file = file.canonicalize().map_err(|cause| HostError::at("the file", cause))?;
        let folder = file.parent().unwrap_or(&file);
        let is_an_editors = folder.ends_with(".vscode") || folder.ends_with(".cursor");
        let workspace = folder.parent().filter(|_| is_an_editors).unwrap_or(folder);
        let variables = Variables { workspace, environment: &|name| std::env::var(name).ok() };
        let protected = Protected::new(secret, &file);

        let mut programs = Self { entries: IndexMap::new(), skipped: Vec::new() };
        for section in ["mcpServers", "servers"] {
            for (name, entry) in document[section].as_object().into_iter().flatten() {
                let place = format!("{section}.{name}");
                match Written::read(entry).map_err(|problem| HostError::at(&place, problem))? {
                    Written { disabled: true, .. } => {
                        programs.skipped.push((name.clone(), "it is disabled"));
                    }
                    Written { command: None, .. } => programs
                        .skipped
                        .push((name.clone(), "it has no `command`; connect to its URL directly")),
                    _ if programs.entries.contains_key(name) => {
                        return Err(HostError::at(&place, "Another entry has this name."));
                    }
                    written => {
                        let entry = written.into_entry(&variables, &protected);
                        let entry = entry.map_err(|problem| HostError::at(&place, problem))?;
                        programs.entries.insert(name.clone(), entry);
                    }
                }
            }
        }
        if programs.entries.is_empty() {
            return Err(HostError::at(
                "mcpServers",
                "The file has no entry with a `command`, here or under `servers`.",
            ));
        }
        Ok(programs)
    }
}

impl Entry {
    /// The headers that each session's first request must bring.
    pub fn headers(&self) -> IndexSet<&HeaderName> {
        self.env.iter().flat_map(|(_, template)| template.headers()).collect()
    }
}

impl Written {
    fn read(entry: &Value) -> Result<Self, String> {
        let fields = entry.as_object().ok_or("Expected a map with `command`.")?;
        for field in fields.keys().filter(|field| !OWN_FIELDS.contains(&field.as_str())) {
            let is_near = |own: &&str| strsim::osa_distance(&field.to_lowercase(), own) <= 2;
            if let Some(meant) = OWN_FIELDS.into_iter().find(is_near) {
                return Err(format!("Unknown field `{field}`. Did you mean `{meant}`?"));
            }
        }
        // Only the expectation: the value that serde quotes may be a secret in the wrong place.
        serde_path_to_error::deserialize(entry).map_err(|error| {
            let complaint = error.inner().to_string();
            let expected = complaint.rsplit(", expected ").next().unwrap_or_default();
            format!("`{}` must be {expected}.", error.path())
        })
    }

    fn into_entry(self, variables: &Variables<'_>, protected: &Protected) -> Result<Entry, String> {
        if self.env_file.is_some() {
            return Err("`envFile` is not read. Put its variables under `env`.".into());
        }
        let path = |text: &str| {
            let text = text
                .strip_prefix("~/")
                .map_or(text.to_owned(), |rest| format!("${{userHome}}/{rest}"));
            variables.text(&text).map(|text| variables.workspace.join(text))
        };
        let cwd = self.cwd.as_deref().map(path).transpose()?;
        let command = variables.text(&self.command.unwrap_or_default())?;
        let start = cwd.as_deref().unwrap_or(variables.workspace);
        let program = which::which_in(&command, std::env::var_os("PATH"), start).map_err(|_| {
            format!("The command `{command}` is not on the host's PATH, or cannot be run.")
        })?;
        let args = self.args.iter().map(|arg| variables.text(&plain(arg)));
        let args = args.collect::<Result<Vec<_>, _>>()?;
        let env = self.env.iter().filter(|(_, value)| !value.is_null());
        let env = env.map(|(name, value)| Ok((name.clone(), variables.template(&plain(value))?)));
        let env = env.collect::<Result<_, String>>()?;

        let mut access = Access::to_run(&program, &args, cwd.as_deref(), self.network, protected)?;
        for written in &self.paths {
            let read_only = written.strip_suffix(READ_ONLY);
            access.add(&path(read_only.unwrap_or(written))?, read_only.is_none(), protected)?;
        }
        Ok(Entry { program, args, env, cwd, access })
    }
}
