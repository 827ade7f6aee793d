//! The share of the tools that a request needs which are among the first ten, on real MCP servers.
//!
//! Takes a folder with the tools and README of each server, which `list_tools.py` makes.

#[path = "../tests/it/baseline.rs"]
mod baseline;
#[path = "../tests/it/recall.rs"]
mod recall;
#[path = "../tests/it/toolbox.rs"]
#[expect(dead_code, reason = "the tests use the rest")]
mod toolbox;

use std::fs;
use std::path::Path;

use connectory_toolkit::Effect;
use serde_json::Value;

use crate::recall::{Form, Scorer};
use crate::toolbox::{Entry, Toolbox, data, lines};

/// Each set of servers, with its files of requests.
const SETS: [(&str, &[&str]); 2] =
    [("servers", &["servers"]), ("more-servers", &["more-servers", "more-servers-held-out"])];

fn main() {
    let folder = std::env::args().nth(1).expect("a folder of tool lists");
    for (set, requests) in SETS {
        let listings = listings(&Path::new(&folder).join(set).join("lists"));
        let toolbox: Toolbox = listings.iter().map(server).collect();
        println!("{} tools of {} servers", toolbox.0.len(), listings.len());
        let scorer = Scorer::new(&toolbox);

        let readmes = String::from_iter(listings.iter().map(|listing| text(&listing["readme"])));
        let examples = data(&format!("{set}.examples"));
        let examples = lines(&examples).map(|line| {
            let (opening, needs) = line.split_once(" => ").unwrap();
            let start = readmes.find(&format!("\"{opening}")).expect(opening) + 1;
            (readmes[start..].split('"').next().unwrap(), needs)
        });
        scorer.score("their own examples", &Vec::from_iter(examples));
        for name in requests {
            scorer.score_file(name, Form::OwnWords);
            scorer.score_file(name, Form::Steps);
        }
    }
}

fn listings(folder: &Path) -> Vec<Value> {
    let mut files = Vec::from_iter(fs::read_dir(folder).unwrap().map(|file| file.unwrap().path()));
    files.sort();
    files.iter().map(|file| serde_json::from_slice(&fs::read(file).unwrap()).unwrap()).collect()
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
