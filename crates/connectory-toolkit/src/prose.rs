//! A service's own text, made fit for a terminal and short enough for a model.

pub const TITLE_BYTES: usize = 120;
pub const SUMMARY_BYTES: usize = 240;
/// For what stands beside a field of a form.
pub const HELP_BYTES: usize = 400;
/// With a title before it, this stays under the 1,024 that some model APIs allow a tool.
pub const DESCRIPTION_BYTES: usize = 880;

/// Control characters, and those that hide text or change its direction.
fn is_unseen(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}')
        || matches!(c, '\u{2060}'..='\u{2069}' | '\u{feff}' | '\u{e0000}'..='\u{e007f}')
}

pub fn printable(text: &str) -> String {
    text.chars().filter(|c| !is_unseen(*c)).collect()
}

/// `text` on one line of at most `limit` bytes, cut after a sentence where one ends in time.
pub fn line(text: &str, limit: usize) -> String {
    let mut line = String::with_capacity(text.len().min(limit));
    for word in text.split_whitespace() {
        if !line.is_empty() {
            line.push(' ');
        }
        line.extend(word.chars().filter(|c| !is_unseen(*c)));
        if line.len() > limit {
            return shortened(&line, limit);
        }
    }
    line
}

fn shortened(line: &str, limit: usize) -> String {
    let Some(room) = limit.checked_sub('…'.len_utf8()) else { return String::new() };
    let kept = &line[..line.floor_char_boundary(room)];
    let late = |end: &usize| *end > room / 3;
    match kept.rfind(". ").filter(late) {
        Some(end) => kept[..=end].to_owned(),
        None => format!("{}…", kept.rfind(' ').filter(late).map_or(kept, |end| &kept[..end])),
    }
}

/// Like [`line`], without what only a browser can use: HTML tags and the addresses of links.
pub fn description(text: &str, limit: usize) -> String {
    let mut rest = &text[..text.floor_char_boundary(limit * 4)];
    let mut kept = String::with_capacity(rest.len());
    while let Some(start) = rest.find(['<', ']']) {
        kept.push_str(&rest[..start]);
        rest = &rest[start..];
        let skipped = if let Some(length) = tag_length(rest) {
            kept.push_str(if rest.starts_with("</p") || rest.starts_with("<br") {
                " "
            } else {
                ""
            });
            length
        } else if let Some((open, length)) = kept.rfind('[').zip(address_length(rest)) {
            kept.remove(open);
            length
        } else {
            kept.push_str(&rest[..1]);
            1
        };
        rest = &rest[skipped..];
    }
    line(&(kept + rest), limit)
}

/// Only well-known tags, since `<name>` is as often a placeholder.
fn tag_length(text: &str) -> Option<usize> {
    const TAGS: [&str; 13] =
        ["a", "b", "br", "code", "div", "em", "i", "li", "ol", "p", "span", "strong", "ul"];
    let name = text.strip_prefix('<')?.trim_start_matches('/').split([' ', '/', '>']).next()?;
    TAGS.contains(&name).then(|| text.find('>')).flatten().map(|end| end + 1)
}

fn address_length(text: &str) -> Option<usize> {
    let address = text.strip_prefix("](")?;
    let is_link = address.starts_with("http") || address.starts_with(['/', '#']);
    is_link.then(|| text.find(')')).flatten().map(|end| end + 1)
}

/// Joins sentences, leaving out a first one that the second repeats.
pub fn joined(first: &str, second: &str) -> String {
    let opening = first.trim_end_matches('.');
    if second.to_lowercase().starts_with(&opening.to_lowercase()) {
        second.to_owned()
    } else if second.is_empty() {
        first.to_owned()
    } else if first.ends_with(['.', '?', '!', ':', '…']) {
        format!("{first} {second}")
    } else {
        format!("{first}. {second}")
    }
}

/// Names in backticks, with commas between.
pub fn listed(names: &[String]) -> String {
    names.iter().map(|name| format!("`{}`", printable(name))).collect::<Vec<_>>().join(", ")
}
