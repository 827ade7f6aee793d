//! What can be saved of a tool's result whose message was too large to read to its end.

use connectory_json::{Compact, children, compact};
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};

/// A result made of the start of `message`, and whether its last item, a text, stops short.
pub(super) fn result(message: &str) -> Option<(Box<RawValue>, bool)> {
    let Compact { json, unfinished } =
        compact(message.trim_end_matches(char::REPLACEMENT_CHARACTER))?;
    let result = children(&json).last().filter(|member| member.key == r#""result""#)?.value;
    let last = children(result).last()?;
    let content = children(result).find(|member| member.key == r#""content""#);
    let mut items: Vec<Value> = serde_json::from_str(content.map_or("[]", |it| it.value)).ok()?;
    let closed_in_last = unfinished.saturating_sub(2);
    let start = match last.key {
        r#""content""# if closed_in_last > 0 => {
            // The start of an image or a resource is of no use.
            let partial = items.pop_if(|_| closed_in_last > 1).unwrap_or_default();
            Some(partial["text"].as_str().unwrap_or_default().to_owned())
        }
        r#""structuredContent""# if items.is_empty() => {
            Some(last.value[..last.value.len() - closed_in_last].to_owned())
        }
        _ if items.is_empty() => return None,
        _ => None,
    };
    let stops_short = start.is_some();
    items.extend(start.map(|text| json!({ "type": "text", "text": text })));
    Some((to_raw_value(&json!({ "content": items })).ok()?, stops_short))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_start_of_a_message_gives_the_start_of_its_result() {
        let saved = |start: &str| {
            let (result, stops_short) = result(&format!(r#"{{"result":{{{start}"#))?;
            let result: Value = result.get().parse().unwrap();
            let texts = result["content"].as_array()?.iter().filter_map(|it| it["text"].as_str());
            Some((Vec::from_iter(texts).join("|"), stops_short))
        };
        let whole = r#""content":[{"type":"text","text":"one"}"#;
        for (start, text, stops_short) in [
            (format!(r#"{whole},{{"type":"text","text":"[1,\u00"#), "one|[1,", true),
            (format!(r#"{whole},{{"type":"image","data":"AAA"#), "one|", true),
            (format!(r#"{whole}],"structuredContent":{{"a":"#), "one", false),
            (r#""content":[],"structuredContent":{"a":["b"#.to_owned(), r#"{"a":["b"#, true),
        ] {
            assert_eq!(saved(&start), Some((text.to_owned(), stops_short)), "{start}");
        }
        assert_eq!(saved(r#""_meta":{"a":"#), None);
    }
}
