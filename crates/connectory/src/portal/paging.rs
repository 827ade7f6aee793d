//! Long lists, a page at a time, so that no page grows with what it lists.

use askama::Template;
use askama::filters::HtmlSafe;

use super::params::Params;

pub(super) const ROWS: usize = 50;
/// The query's name for a row whose page is wanted.
pub(super) const SHOW: &str = "show";

pub(super) struct Paged<T> {
    pub(super) items: Vec<T>,
    pub(super) pager: Pager,
}

#[derive(Template)]
#[template(path = "parts/pager.html")]
pub(super) struct Pager {
    pub(super) page: usize,
    pub(super) pages: usize,
    pub(super) first: usize,
    pub(super) last: usize,
    pub(super) total: usize,
    link: String,
}

impl HtmlSafe for Pager {}

impl<T> Paged<T> {
    pub(super) fn new(all: Vec<T>, query: &Params) -> Self {
        Self::by("page", ROWS, all, query)
    }

    /// Starts at the page of the row that the query asks to be shown.
    pub(super) fn showing(size: usize, all: Vec<T>, query: &Params, name: fn(&T) -> &str) -> Self {
        let place = all.iter().position(|row| name(row).eq_ignore_ascii_case(query.get(SHOW)));
        Self::starting_at(place.unwrap_or(0) / size + 1, "page", size, all, query)
    }

    /// `key` is the query's name for the page's number. A page past the end is the last one.
    pub(super) fn by(key: &str, size: usize, all: Vec<T>, query: &Params) -> Self {
        Self::starting_at(1, key, size, all, query)
    }

    fn starting_at(usual: usize, key: &str, size: usize, all: Vec<T>, query: &Params) -> Self {
        let (total, pages) = (all.len(), all.len().div_ceil(size).max(1));
        let page = query.get(key).parse().unwrap_or(usual).clamp(1, pages);
        let skipped = (page - 1) * size;
        let items: Vec<T> = all.into_iter().skip(skipped).take(size).collect();
        let (first, last, link) = (skipped + 1, skipped + items.len(), query.link_for(key));
        Self { items, pager: Pager { page, pages, first, last, total, link } }
    }
}
