//! Tables for people, and JSON for scripts. Nothing printed can drive the terminal.

use std::collections::HashMap;
use std::fmt::Display;
use std::io::{Write, stdout};

use anyhow::Result;
use comfy_table::Table;
use comfy_table::presets::NOTHING;
use connectory_namespace::ToolDiff;
use connectory_toolkit::visible;
use serde::Serialize;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Output {
    People,
    Json,
}

impl Output {
    pub(super) fn show<T: Serialize>(
        self,
        value: &T,
        for_people: impl FnOnce(&T) -> String,
    ) -> Result<()> {
        match self {
            Self::People => print(&for_people(value)),
            Self::Json => print(&serde_json::to_string_pretty(value)?),
        }
    }

    pub(super) fn list<T: Serialize, const N: usize>(
        self,
        items: &[T],
        header: [&str; N],
        row: impl Fn(&T) -> [String; N],
    ) -> Result<()> {
        self.show(&items, |items| match items {
            [] => "None.".to_owned(),
            items => table(Some(header), items.iter().map(row)),
        })
    }

    /// For a command that has no more to say than that it worked.
    pub(super) fn done(self, sentence: &str) -> Result<()> {
        self.show(&serde_json::json!({ "ok": true, "message": sentence }), |_| sentence.to_owned())
    }
}

pub(super) fn print(text: &str) -> Result<()> {
    Ok(writeln!(stdout(), "{}", visible(text))?)
}

/// Labelled values, one a line. Those that are empty are left out.
pub(super) fn details<const N: usize>(fields: [(&str, String); N]) -> String {
    let given = fields.into_iter().filter(|(_, value)| !value.is_empty());
    table(None, given.map(|(label, value)| [format!("{label}:"), value]))
}

pub(super) fn joined(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

pub(super) fn or_blank(value: Option<impl Display>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

/// Tabs and Windows line endings are layout, and would otherwise be spelt out.
pub(super) fn laid_out(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\t', "    ")
}

pub(super) fn time(at: jiff::Timestamp) -> String {
    format!("{at:.0}")
}

pub(super) fn diff(diff: &ToolDiff) -> String {
    if diff.is_empty() {
        return "No tool differs.".to_owned();
    }
    let governed: HashMap<_, _> = diff.added_tools.iter().map(|it| (&it.name, it)).collect();
    let added = diff.added.iter().map(|name| match governed.get(name) {
        Some(tool) if tool.needs_approval => format!("+ {name} ({}, needs approval)", tool.effect),
        Some(tool) => format!("+ {name} ({}, no approval)", tool.effect),
        None => format!("+ {name}"),
    });
    let removed = diff.removed.iter().map(|name| format!("- {name}"));
    let changed = diff.changed.iter().map(|tool| {
        let changes = tool.changes.iter().map(|change| {
            format!(
                "\n    {}\n      before: {}\n      after:  {}",
                change.what, change.before, change.after
            )
        });
        format!("~ {}{}", tool.name, String::from_iter(changes))
    });
    added.chain(removed).chain(changed).collect::<Vec<_>>().join("\n")
}

/// A cell is one line, so that text from elsewhere cannot pass for a row of its own.
fn table<const N: usize>(
    header: Option<[&str; N]>,
    rows: impl Iterator<Item = [String; N]>,
) -> String {
    let mut table = Table::new();
    table.load_style(NOTHING);
    if let Some(header) = header {
        table.set_header(header);
    }
    table.add_rows(rows.map(|row| row.map(|cell| visible(&cell.replace(['\n', '\r', '\t'], " ")))));
    for column in table.column_iter_mut() {
        column.set_padding((0, 2));
    }
    table.trim_fmt()
}
