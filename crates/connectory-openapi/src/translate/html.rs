//! The text of HTML, with its lines, lists and links.
//!
//! Anyone can send an email, so this reads tokens and builds no tree: its time is linear and its
//! stack flat, however deep the tags go.

use html5gum::{DefaultEmitter, Token, Tokenizer};

const UNSEEN: [&str; 3] = ["script", "style", "title"];
const LINES: [&str; 5] = ["div", "dd", "dt", "li", "tr"];
const PARAGRAPHS: [&str; 13] =
    ["p", "h1", "h2", "h3", "h4", "h5", "h6", "blockquote", "hr", "ol", "pre", "table", "ul"];

pub(super) fn to_text(html: &str) -> String {
    let mut emitter = DefaultEmitter::default();
    emitter.naively_switch_states(true);
    let mut page = Page::default();
    for Ok(token) in Tokenizer::new_with_emitter(html, emitter) {
        match token {
            Token::StartTag(tag) => {
                let attribute = |name: &str| Some(lossy(tag.attributes.get(name.as_bytes())?));
                page.start(&lossy(&tag.name), attribute);
            }
            Token::EndTag(tag) => page.end(&lossy(&tag.name)),
            Token::String(words) => page.write(&lossy(&words)),
            _ => {}
        }
    }
    page.text.trim().to_owned()
}

fn lossy(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

#[derive(Default)]
struct Page {
    text: String,
    is_unseen: bool,
    is_preformatted: bool,
    /// The open link's target, and where its words start.
    link: Option<(String, usize)>,
    /// What goes before the next word, so that no empty tag leaves a blank.
    breaks: usize,
    has_space: bool,
}

impl Page {
    fn start(&mut self, tag: &str, attribute: impl Fn(&str) -> Option<String>) {
        self.separate(tag);
        match tag {
            "a" => self.link = attribute("href").map(|target| (target, self.text.len())),
            "br" => self.breaks = (self.breaks + 1).min(2),
            "emoji" | "img" => self.write(&attribute("alt").unwrap_or_default()),
            "li" => self.write("- "),
            "pre" => self.is_preformatted = true,
            _ => self.is_unseen = UNSEEN.contains(&tag),
        }
    }

    fn end(&mut self, tag: &str) {
        self.is_unseen = false;
        self.is_preformatted &= tag != "pre";
        if let Some((target, start)) = self.link.take_if(|_| tag == "a")
            && target.starts_with("http")
            && !["", &target].contains(&self.text[start..].trim())
        {
            self.write(&format!(" ({target})"));
        }
        self.separate(tag);
    }

    fn separate(&mut self, tag: &str) {
        let breaks = if PARAGRAPHS.contains(&tag) { 2 } else { usize::from(LINES.contains(&tag)) };
        self.breaks = self.breaks.max(breaks);
        self.has_space |= matches!(tag, "td" | "th");
    }

    fn write(&mut self, words: &str) {
        if self.is_unseen {
            return;
        }
        for character in words.chars() {
            if character.is_whitespace() && !self.is_preformatted {
                self.has_space = true;
                continue;
            }
            self.text.push_str(if self.breaks == 0 && self.has_space {
                " "
            } else {
                &"\n\n"[..self.breaks]
            });
            (self.breaks, self.has_space) = (0, false);
            self.text.push(character);
        }
    }
}
