//! How often all the tools that a request needs are among the first ten, beside plain BM25.

use std::fs::File;
use std::io::Read;

use serde_json::Value;

use crate::baseline::Bm25;
use crate::recall::{Form, Scorer};
use crate::toolbox::{Toolbox, data, in_crate, lines};

struct Labelled {
    query: String,
    needs: Vec<String>,
}

/// Requests that are met in full.
struct Score {
    ours: usize,
    bm25: usize,
}

fn score(label: &str, toolbox: &Toolbox, requests: &[Labelled]) -> Score {
    let operations: Vec<_> = toolbox.0.iter().map(|entry| entry.operation()).collect();
    for need in requests.iter().flat_map(|request| &request.needs) {
        assert!(operations.contains(need), "{label} has no {need}");
    }
    let met = |search: &dyn Fn(&str) -> Vec<usize>| {
        let is_met = |request: &&Labelled| {
            let found = search(&request.query);
            request.needs.iter().all(|need| found.iter().any(|&at| operations[at] == *need))
        };
        requests.iter().filter(is_met).count()
    };
    let (index, baseline) = (toolbox.index(), Bm25::new(toolbox));
    let ours = met(&|query| index.search(query, 10));
    let bm25 = met(&|query| baseline.search(query, 10));
    println!("{label}, {} tools: {ours} of {}; BM25 {bm25}", operations.len(), requests.len());
    Score { ours, bm25 }
}

impl Score {
    #[track_caller]
    fn reaches(&self, least: usize) {
        let Self { ours, bm25 } = *self;
        assert!(ours >= least && ours >= 2 * bm25, "{ours} requests, against {bm25} for BM25");
    }
}

fn requests(set: &str) -> Vec<Labelled> {
    let text = data(&format!("{set}.requests"));
    let labelled = lines(&text).map(|line| line.split_once(" => ").unwrap());
    labelled
        .map(|(query, needs)| Labelled {
            query: query.into(),
            needs: needs.split(", ").map(Into::into).collect(),
        })
        .collect()
}

fn json(mut source: impl Read) -> Value {
    let mut bytes = Vec::new();
    source.read_to_end(&mut bytes).unwrap();
    serde_json::from_slice(&bytes).unwrap()
}

fn shared(path: &str) -> File {
    File::open(in_crate("../../../shared/data").join(path)).unwrap()
}

fn vendor(name: &str) -> Toolbox {
    let file = shared(&format!("openapi/{name}.json.gz"));
    Toolbox::compile(name, json(flate2::read::GzDecoder::new(file)))
}

fn spotify() -> (Toolbox, Vec<Labelled>) {
    let records = json(shared("retrieval/spotify.json"));
    let requests = records.as_array().unwrap().iter().map(|record| {
        let needs = record["solution"].as_array().unwrap().iter();
        Labelled {
            query: record["query"].as_str().unwrap().into(),
            // One label misspells its path.
            needs: needs
                .map(|need| need.as_str().unwrap().replace("/track/", "/tracks/"))
                .collect(),
        }
    });
    (Toolbox::compile("spotify", json(shared("retrieval/spotify_oas.json"))), requests.collect())
}

#[test]
fn cinema_requests_find_their_tools() {
    let mut toolbox = Toolbox::cinema();
    score("cinema", &toolbox, &requests("cinema")).reaches(22);
    score("cinema, held out", &toolbox, &requests("cinema-held-out")).reaches(22);
    toolbox.0.iter_mut().for_each(|entry| entry.hints.reply_fields.clear());
    score("cinema, held out, no replies", &toolbox, &requests("cinema-held-out")).reaches(16);
}

#[test]
fn requests_find_their_tools_among_the_built_in_services() {
    let toolbox = Toolbox::built_in();
    let scorer = Scorer::new(&toolbox);
    assert!(scorer.score_file("built-in", Form::OwnWords) >= 50.0);
    assert!(scorer.score_file("built-in", Form::Steps) >= 90.0);
}

#[test]
#[ignore = "needs ../shared"]
fn spotify_requests_find_their_tools() {
    let (toolbox, requests) = spotify();
    score("spotify", &toolbox, &requests).reaches(50);
}

#[test]
#[ignore = "needs Gitea's definition, in the file that CONNECTORY_TEST_GITEA_SWAGGER names"]
fn gitea_requests_find_their_tools() {
    let file = File::open(std::env::var_os("CONNECTORY_TEST_GITEA_SWAGGER").unwrap()).unwrap();
    let toolbox = Toolbox::compile("gitea", json(file));
    score("gitea", &toolbox, &requests("gitea")).reaches(18);
    for (query, action) in [
        ("create issue", "issueCreateIssue"),
        ("close issue", "issueEditIssue"),
        ("issues", "issueListIssues"),
        ("comment on an issue", "issueCreateComment"),
        ("create a new repository", "createCurrentUserRepo"),
        ("remove branch", "repoDeleteBranch"),
        ("who am i", "userGetCurrent"),
    ] {
        assert_eq!(toolbox.find(query, 1)[0].action, action, "{query}");
    }
}

#[test]
#[ignore = "needs ../shared"]
fn vendors_requests_find_their_tools_alone_and_in_one_toolbox() {
    let mut sets = vec![];
    for (name, least) in [("slack", 11), ("box", 12), ("github", 18), ("stripe", 20)] {
        let (toolbox, requests) = (vendor(name), requests(name));
        score(name, &toolbox, &requests).reaches(least);
        sets.push((toolbox, requests));
    }
    sets.extend([spotify(), (Toolbox::cinema(), requests("cinema-held-out"))]);
    let (toolboxes, requests): (Vec<_>, Vec<_>) = sets.into_iter().unzip();
    let requests: Vec<_> = requests.into_iter().flatten().collect();
    score("six APIs", &toolboxes.into_iter().collect(), &requests).reaches(125);
}

#[test]
#[ignore = "needs ../shared"]
fn the_words_of_a_title_find_its_tool_first() {
    let toolbox = vendor("github");
    let index = toolbox.index();
    // The extra word keeps the query from being the exact title.
    let is_first = |title: &&String| {
        let found = index.search(&format!("please {}", title.to_lowercase()), 1);
        found.first().is_some_and(|&at| toolbox.0[at].tool.title == **title)
    };
    let titles: Vec<_> = toolbox.0.iter().map(|entry| &entry.tool.title).step_by(4).collect();
    let first = titles.iter().copied().filter(is_first).count();
    println!("github titles: {first} of {} first", titles.len());
    assert!(first * 100 >= titles.len() * 90);
}
