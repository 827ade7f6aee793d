//! The Atlassian Document Format (ADF) as Markdown. What Markdown cannot say is named in brackets.

use connectory_toolkit::lenient::{Lenient, plain};
use serde_json::Value;

/// Starts the target of a link that stands for a person: `[@Ana](mention:ID)`.
pub(super) const MENTION: &str = "mention:";

/// `None` unless the value is a document, or the JSON text of one.
pub(super) fn to_markdown(value: &Value) -> Option<String> {
    match value {
        Value::String(json) => {
            to_markdown(&serde_json::from_str(json).ok().filter(Value::is_object)?)
        }
        _ => (value["type"] == "doc").then(|| node(value)),
    }
}

fn node(value: &Value) -> String {
    let (attributes, content) = (&value["attrs"], value.list("content"));
    let attribute = |name| attributes.text(name).unwrap_or_default();
    match value["type"].as_str().unwrap_or_default() {
        "text" => marked(value),
        "hardBreak" => "\n".to_owned(),
        "rule" => "---".to_owned(),
        "paragraph" | "caption" | "decisionItem" => joined(content, ""),
        "heading" => {
            let level = attributes["level"].as_u64().unwrap_or(1).clamp(1, 6) as usize;
            format!("{} {}", "#".repeat(level), joined(content, ""))
        }
        "codeBlock" => format!("```{}\n{}\n```", attribute("language"), joined(content, "")),
        "blockquote" | "panel" => hanging("> ", "> ", &joined(content, "\n\n")),
        "bulletList" | "taskList" | "decisionList" => list(content, |_| "- ".to_owned()),
        "orderedList" => {
            let first = attributes["order"].as_u64().unwrap_or(1);
            list(content, |index| format!("{}. ", first.saturating_add(index)))
        }
        "listItem" => joined(content, "\n"),
        "taskItem" => {
            let mark = if attribute("state") == "DONE" { 'x' } else { ' ' };
            format!("[{mark}] {}", joined(content, ""))
        }
        "table" => table(content),
        "expand" | "nestedExpand" => {
            format!("{}\n\n{}", attribute("title"), joined(content, "\n\n"))
        }
        "mention" => format!("[{}]({MENTION}{})", attribute("text"), attribute("id")),
        "inlineCard" | "blockCard" | "embedCard" => format!("<{}>", attribute("url")),
        "date" => date(&attributes["timestamp"]).unwrap_or_default(),
        "emoji" | "status" => attributes.text("text").unwrap_or(attribute("shortName")).to_owned(),
        kind if content.is_empty() && kind != "doc" => {
            let name = attributes.text("alt").or(attributes.text("extensionKey"));
            name.map_or(format!("[{kind}]"), |name| format!("[{kind}: {name}]"))
        }
        _ => joined(content, "\n\n"),
    }
}

fn joined(nodes: &[Value], separator: &str) -> String {
    let texts = nodes.iter().map(node).filter(|text| !text.is_empty());
    texts.collect::<Vec<_>>().join(separator)
}

fn marked(run: &Value) -> String {
    let whole = run["text"].as_str().unwrap_or_default();
    let words = whole.trim();
    let text = run.list("marks").iter().fold(words.to_owned(), |text, mark| {
        match mark["type"].as_str().unwrap_or_default() {
            "strong" => format!("**{text}**"),
            "em" => format!("*{text}*"),
            "strike" => format!("~~{text}~~"),
            "code" => format!("`{text}`"),
            "link" => format!("[{text}]({})", mark["attrs"].text("href").unwrap_or_default()),
            _ => text,
        }
    });
    // Markdown's marks must touch their words.
    if words.is_empty() { whole.to_owned() } else { whole.replacen(words, &text, 1) }
}

fn list(items: &[Value], marker: impl Fn(u64) -> String) -> String {
    let lines = items.iter().zip(0..).map(|(item, index)| {
        let marker = marker(index);
        hanging(&marker, &" ".repeat(marker.len()), &node(item))
    });
    lines.collect::<Vec<_>>().join("\n")
}

fn hanging(first: &str, others: &str, text: &str) -> String {
    format!("{first}{}", text.replace('\n', &format!("\n{others}")))
}

fn table(rows: &[Value]) -> String {
    let cell =
        |cell: &Value| joined(cell.list("content"), " ").replace('\n', " ").replace('|', "\\|");
    let line = |cells: Vec<String>| format!("| {} |", cells.join(" | "));
    let mut lines: Vec<_> =
        rows.iter().map(|row| line(row.list("content").iter().map(cell).collect())).collect();
    if let Some(head) = rows.first() {
        lines.insert(1, line(vec!["---".to_owned(); head.list("content").len()]));
    }
    lines.join("\n")
}

fn date(milliseconds: &Value) -> Option<String> {
    let time = jiff::Timestamp::from_millisecond(plain(milliseconds).parse().ok()?).ok()?;
    Some(time.strftime("%F").to_string())
}
