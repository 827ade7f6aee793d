//! The share of the tools that a request needs which are among the first ten, on real MCP servers.
//!
//! Takes a folder with the tools and README of each server, which `list_tools.py` makes.

#[path = "../tests/it/baseline.rs"]
mod baseline;
#[path = "../tests/it/toolbox.rs"]
#[expect(dead_code, reason = "the tests use the rest")]
mod toolbox;

use std::fs;

use connectory_toolkit::Effect;
use serde_json::Value;

use crate::baseline::Bm25;
use crate::toolbox::{Entry, Toolbox, lines};

const THEIR_EXAMPLES: &str = include_str!("../tests/data/servers.examples");
const OUR_REQUESTS: &str = include_str!("../tests/data/servers.requests");

fn main() {
    let folder = std::env::args().nth(1).expect("a folder of tool lists");
    let mut files = Vec::from_iter(fs::read_dir(folder).unwrap().map(|file| file.unwrap().path()));
    files.sort();
    let listings =
        files.iter().map(|file| serde_json::from_slice(&fs::read(file).unwrap()).unwrap());
    let listings: Vec<Value> = listings.collect();
    let toolbox: Toolbox = listings.iter().map(server).collect();
    let (index, baseline) = (toolbox.index(), Bm25::new(&toolbox));
    println!("{} tools of {} servers", toolbox.0.len(), files.len());

    let readmes = String::from_iter(listings.iter().map(|listing| text(&listing["readme"])));
    let theirs = lines(THEIR_EXAMPLES).map(|line| {
        let (opening, needs) = line.split_once(" => ").unwrap();
        let start = readmes.find(&format!("\"{opening}")).expect(opening) + 1;
        (readmes[start..].split('"').next().unwrap(), needs)
    });
    let ours = |form| {
        let labelled = lines(OUR_REQUESTS).map(|line| line.split_once(" => ").unwrap());
        labelled
            .map(move |(forms, needs)| (forms.split(" :: ").nth(form).unwrap(), needs))
            .collect()
    };
    for (title, requests) in [
        ("The servers' own examples", Vec::from_iter(theirs)),
        ("Our requests, in a user's words", ours(0)),
        ("Our requests, as steps", ours(1)),
    ] {
        let ours = recall(&toolbox, &requests, &|query| index.search(query, 10));
        let bm25 = recall(&toolbox, &requests, &|query| baseline.search(query, 10));
        println!("{title} ({}): {ours:.1}%; BM25 {bm25:.1}%", requests.len());
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

/// The tools as a connection has them before a manager sets any effect.
fn server(listing: &Value) -> Toolbox {
    let entry = |listed: &Value| {
        let name = listed["name"].as_str().unwrap();
        let mut entry = Entry::remote(name, listed["description"].as_str().unwrap_or(name), &[]);
        let title = listed["title"].as_str().or(listed["annotations"]["title"].as_str());
        entry.tool.title = title.unwrap_or(name).into();
        entry.tool.input_schema = listed["inputSchema"].clone().into();
        if listed["annotations"]["destructiveHint"] == true {
            entry.tool.effect = Effect::Destructive;
        }
        entry
    };
    let tools = Toolbox(listing["tools"].as_array().unwrap().iter().map(entry).collect());
    tools.renamed(text(&listing["name"]))
}

/// The mean over the requests, in per cent.
fn recall(
    toolbox: &Toolbox,
    requests: &[(&str, &str)],
    search: &dyn Fn(&str) -> Vec<usize>,
) -> f64 {
    let share = |(request, needs): &(&str, &str)| {
        let found = search(request);
        let is_met = |need: &&str| {
            need.split('|').any(|name| found.iter().any(|&at| toolbox.0[at].action == name))
        };
        needs.split(", ").filter(is_met).count() as f64 / needs.split(", ").count() as f64
    };
    100.0 * requests.iter().map(share).sum::<f64>() / requests.len() as f64
}
