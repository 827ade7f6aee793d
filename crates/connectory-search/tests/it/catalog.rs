//! What catalog search does, one behaviour at a time.

use connectory_search::{CatalogIndex, ConnectorText};

const CONNECTORS: [[&str; 4]; 8] = [
    ["chatterbridge", "Chatter Bridge", "Span", "Copies Slack messages to a calendar."],
    ["slack-archive", "Slack Archive", "Span", "Keeps old channels."],
    ["slack", "Slack", "Slack Technologies", "Send a message to a channel."],
    ["stack", "Stack", "Pile", "Questions from companies."],
    ["googledrive", "Google Drive", "Google", "Store files."],
    ["meteo", "Météo Côtière", "Océan", "Marine forecasts."],
    ["azureblob", "SharePoint Storage", "Pile", "Store files."],
    ["tenki", "天気", "Sora", "Forecasts."],
];

fn found(text: &str) -> Vec<&'static str> {
    let connectors = CONNECTORS.map(|[name, title, publisher, description]| ConnectorText {
        is_preferred: false,
        name,
        title,
        publisher,
        description,
    });
    CatalogIndex::new(connectors).search(text).into_iter().map(|at| CONNECTORS[at][0]).collect()
}

#[test]
fn an_exact_name_comes_before_titles_and_descriptions() {
    assert_eq!(found(" SLACK\r\n"), ["slack", "slack-archive", "chatterbridge"]);
}

#[test]
fn more_words_narrow_the_search() {
    assert_eq!(found("slack calendar"), ["chatterbridge"]);
    assert_eq!(found("files pile"), ["azureblob"]);
}

#[test]
fn a_word_that_matches_nothing_is_passed_over() {
    assert_eq!(found("drive zzzzzz"), ["googledrive"]);
}

#[test]
fn typos_are_forgiven() {
    for typed in ["slak", "salck", "slackk", "sleck"] {
        assert_eq!(found(typed)[0], "slack", "{typed}");
    }
    assert_eq!(found("gogle drvie"), ["googledrive"]);
    assert_eq!(found("sharpiont"), ["azureblob"]);
    assert_eq!(found("calender"), ["chatterbridge"]);
}

#[test]
fn a_name_is_not_taken_for_a_typo() {
    assert_eq!(found("stack"), ["stack"]);
}

#[test]
fn unfinished_and_inflected_words_match() {
    assert_eq!(found("goo dr"), ["googledrive"]);
    assert_eq!(found("company"), ["stack"]);
    assert_eq!(found("sending"), ["slack"]);
}

#[test]
fn names_match_however_they_are_joined() {
    for typed in ["share point", "sharepoint", "azure blob", "azure-blob", "blob"] {
        assert_eq!(found(typed), ["azureblob"], "{typed}");
    }
}

#[test]
fn accents_and_other_scripts_match() {
    for typed in ["cotiere", "CÔTIÈRE", "co\u{302}tie\u{300}re"] {
        assert_eq!(found(typed), ["meteo"], "{typed}");
    }
    assert_eq!(found("天気"), ["tenki"]);
}

#[test]
fn blank_text_matches_everything_and_nonsense_nothing() {
    assert_eq!(found(" ").len(), CONNECTORS.len());
    assert!(found("zzzzzz").is_empty());
    assert!(found("?!").is_empty());
}
