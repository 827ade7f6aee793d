//! Every relative link in the project's Markdown leads to a file, and to a heading if it names one.

use std::fs;
use std::path::{Path, PathBuf};

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use url::Url;
use walkdir::WalkDir;

struct Page {
    links: Vec<String>,
    anchors: Vec<String>,
}

impl Page {
    fn read(path: &Path) -> Self {
        let text = fs::read_to_string(path).unwrap();
        let mut page = Self { links: Vec::new(), anchors: Vec::new() };
        let mut words = String::new();
        for event in Parser::new_ext(&text, Options::ENABLE_TABLES) {
            match event {
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    page.links.push(dest_url.into_string());
                }
                Event::Start(Tag::Heading { .. }) => words.clear(),
                Event::Text(text) | Event::Code(text) => words.push_str(&text),
                Event::End(TagEnd::Heading(_)) => page.anchors.push(anchor(&words)),
                _ => {}
            }
        }
        page
    }
}

/// As GitHub makes one from a heading.
fn anchor(heading: &str) -> String {
    let is_dropped = |c: char| !c.is_alphanumeric() && !matches!(c, '-' | '_');
    heading.to_lowercase().replace(' ', "-").replace(is_dropped, "")
}

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize().unwrap()
}

fn pages(folder: &str, depth: usize) -> impl Iterator<Item = PathBuf> {
    let entries = WalkDir::new(root().join(folder)).max_depth(depth).into_iter();
    let paths = entries.map(|entry| entry.unwrap().into_path());
    paths.filter(|path| path.extension().is_some_and(|extension| extension == "md"))
}

/// The file and the anchor of each of a page's links that stays in the project.
fn targets(page: &Path) -> impl Iterator<Item = (PathBuf, Option<String>)> {
    let base = Url::from_file_path(page).unwrap();
    let urls = Page::read(page).links.into_iter().map(move |link| base.join(&link).unwrap());
    urls.filter(|url| url.scheme() == "file")
        .map(|url| (url.to_file_path().unwrap(), url.fragment().map(str::to_owned)))
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let mut broken = Vec::new();
    for page in pages("", 1).chain(pages("docs", 2)).chain(pages("examples", 2)) {
        for (file, anchor) in targets(&page) {
            let is_heading = |anchor| Page::read(&file).anchors.contains(anchor);
            if !file.exists() || !anchor.as_ref().is_none_or(is_heading) {
                broken.push(format!("{} links to {} {anchor:?}", page.display(), file.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn the_index_lists_every_page() {
    let index = root().join("docs/README.md");
    let listed = Vec::from_iter(targets(&index).map(|(file, _)| file));
    let missing = pages("docs", 2).filter(|page| *page != index && !listed.contains(page));
    assert_eq!(Vec::from_iter(missing), Vec::<PathBuf>::new());
}
