//! Markdown, which a model writes well, as HTML or as the Atlassian Document Format (ADF).

use connectory_toolkit::ToolError;
use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};
use serde_json::{Value, json};

use super::adf::MENTION;

/// Each level is two of JSON, which readers stop following at about 128.
const MAX_DEPTH: usize = 32;
/// A node takes hundreds of bytes in memory, and may take two in Markdown.
const MAX_NODES: usize = 50_000;
/// A link's address is repeated in each run of its text.
const MAX_LINK_BYTES: usize = 1 << 20;

/// A line break in a message is meant as one.
fn events(markdown: &str) -> impl Iterator<Item = Event<'_>> {
    let events = Parser::new_ext(markdown, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH);
    events.map(|event| if event == Event::SoftBreak { Event::HardBreak } else { event })
}

/// Tags in the text stay text, as in `Vec<String>`.
pub(super) fn to_html(markdown: &str) -> String {
    let as_text = events(markdown).map(|event| match event {
        Event::Html(tag) | Event::InlineHtml(tag) => Event::Text(tag),
        other => other,
    });
    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, as_text);
    html.trim_end().to_owned()
}

pub(super) fn to_adf(label: &str, markdown: &str) -> Result<Value, ToolError> {
    let mut tree = Tree { open: vec![Block::new("doc")], ..Tree::default() };
    for event in events(markdown) {
        match event {
            Event::Start(tag) => tree.start(tag),
            Event::End(tag) => tree.end(tag),
            Event::Text(text) | Event::InlineHtml(text) | Event::Html(text) => {
                tree.text(&text, false);
            }
            Event::Code(text) => tree.text(&text, true),
            Event::HardBreak => tree.push(json!({"type": "hardBreak"})),
            Event::Rule if tree.open.len() == 1 => tree.push(json!({"type": "rule"})),
            _ => {}
        }
        if let Some(limit) = tree.passed_limit() {
            let message = format!("The argument `{label}` is past the limit of {limit}.");
            return Err(ToolError::invalid_arguments(message));
        }
    }
    let content = tree.open.pop().map(|document| document.content).unwrap_or_default();
    Ok(json!({"type": "doc", "version": 1, "content": content}))
}

#[derive(Default)]
struct Tree {
    open: Vec<Block>,
    marks: Vec<Value>,
    nodes: usize,
    link_bytes: usize,
}

struct Block {
    /// Empty for one that ADF does not allow in its place, and that leaves only its content.
    kind: &'static str,
    attributes: Option<Value>,
    content: Vec<Value>,
}

impl Block {
    fn new(kind: &'static str) -> Self {
        Self { kind, attributes: None, content: Vec::new() }
    }

    fn with(kind: &'static str, attributes: Value) -> Self {
        Self { attributes: Some(attributes), ..Self::new(kind) }
    }
}

impl Tree {
    fn passed_limit(&self) -> Option<String> {
        let measures = [
            (self.open.len() + self.marks.len(), MAX_DEPTH, "levels of nesting"),
            (self.nodes, MAX_NODES, "blocks and runs of text"),
            (self.link_bytes, MAX_LINK_BYTES, "bytes of links"),
        ];
        let (_, limit, unit) = measures.into_iter().find(|(count, limit, _)| count > limit)?;
        Some(format!("{limit} {unit}"))
    }

    fn start(&mut self, tag: Tag<'_>) {
        let is_top = self.open.len() == 1;
        let in_table = self.open.iter().any(|block| block.kind == "table");
        let block = match tag {
            Tag::Emphasis => return self.marks.push(json!({"type": "em"})),
            Tag::Strong => return self.marks.push(json!({"type": "strong"})),
            Tag::Strikethrough => return self.marks.push(json!({"type": "strike"})),
            Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => {
                return self.marks.push(json!({"type": "link", "attrs": {"href": &*dest_url}}));
            }
            Tag::Heading { level, .. } if is_top => {
                Block::with("heading", json!({"level": level as u8}))
            }
            Tag::BlockQuote(_) if is_top => Block::new("blockquote"),
            Tag::Table(_) if is_top => Block::new("table"),
            Tag::TableHead | Tag::TableRow if in_table => Block::new("tableRow"),
            Tag::TableCell if in_table && self.open[1].content.is_empty() => {
                Block::new("tableHeader")
            }
            Tag::TableCell if in_table => Block::new("tableCell"),
            Tag::CodeBlock(CodeBlockKind::Fenced(language)) if !language.is_empty() => {
                Block::with("codeBlock", json!({"language": &*language}))
            }
            Tag::CodeBlock(_) => Block::new("codeBlock"),
            Tag::List(Some(first)) => Block::with("orderedList", json!({"order": first})),
            Tag::List(None) => Block::new("bulletList"),
            Tag::Item => Block::new("listItem"),
            Tag::Paragraph | Tag::Heading { .. } | Tag::HtmlBlock | Tag::TableCell => {
                Block::new("paragraph")
            }
            _ => Block::new(""),
        };
        self.open.push(block);
    }

    fn end(&mut self, tag: TagEnd) {
        use TagEnd::{Emphasis, Image, Link, Strikethrough, Strong};
        if matches!(tag, Emphasis | Strong | Strikethrough | Link | Image) {
            self.marks.pop();
            return;
        }
        let Some(Block { kind, attributes, mut content }) = self.open.pop() else { return };
        match kind {
            "" => return content.into_iter().for_each(|node| self.push(node)),
            "listItem" | "blockquote" | "tableCell" | "tableHeader" => {
                content = paragraphs(&content);
            }
            "codeBlock" => {
                let code: String = content.iter().filter_map(|run| run["text"].as_str()).collect();
                let code = Some(code.trim_end_matches('\n')).filter(|code| !code.is_empty());
                content = Vec::from_iter(code.map(|code| json!({"type": "text", "text": code})));
            }
            _ => {}
        }
        let mut node = json!({"type": kind, "content": content});
        if let Some(attributes) = attributes {
            node["attrs"] = attributes;
        }
        self.push(node);
    }

    fn text(&mut self, text: &str, is_code: bool) {
        let targets = || self.marks.iter().filter_map(|mark| mark["attrs"]["href"].as_str());
        self.link_bytes += targets().map(str::len).sum::<usize>();
        if let Some(id) = targets().find_map(|target| target.strip_prefix(MENTION)) {
            let mention = json!({"type": "mention", "attrs": {"id": id, "text": text}});
            return self.push(mention);
        }
        // ADF takes each kind of mark once, and beside code only a link.
        let mut marks = Vec::from_iter(is_code.then(|| json!({"type": "code"})));
        for mark in self.marks.iter().filter(|mark| !is_code || mark["type"] == "link") {
            if marks.iter().all(|other| other["type"] != mark["type"]) {
                marks.push(mark.clone());
            }
        }
        let mut node = json!({"type": "text", "text": text});
        if !marks.is_empty() {
            node["marks"] = marks.into();
        }
        if !text.is_empty() {
            self.push(node);
        }
    }

    fn push(&mut self, node: Value) {
        self.nodes += 1;
        if let Some(parent) = self.open.last_mut() {
            parent.content.push(node);
        }
    }
}

/// Markdown puts text straight into a list's item or a cell. ADF wants blocks, and at least one.
fn paragraphs(nodes: &[Value]) -> Vec<Value> {
    let is_inline = |node: &Value| node.get("content").is_none();
    let runs = nodes.chunk_by(|a, b| is_inline(a) && is_inline(b));
    let mut blocks: Vec<_> = runs
        .map(|run| match run {
            [block] if !is_inline(block) => block.clone(),
            _ => json!({"type": "paragraph", "content": run}),
        })
        .collect();
    if blocks
        .first()
        .is_none_or(|first| first["type"] != "paragraph" && first["type"] != "codeBlock")
    {
        blocks.insert(0, json!({"type": "paragraph", "content": []}));
    }
    blocks
}
