//! The first step: browsing the catalog.

mod import;

use std::sync::Arc;

use askama::Template;
use axum::Router;
use axum::extract::{Path, State};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use connectory_namespace::source::Tier;
use connectory_namespace::{CatalogFilter, ConnectorDetail, ConnectorSummary, Namespace};
use connectory_toolkit::ActionSummary;
use connectory_toolkit::AuthKind;
use http::header::{CACHE_CONTROL, CONTENT_TYPE};

use super::page::{Page, PageResult};
use super::paging::Paged;
use super::params::Params;
use super::visit::{Done, Posted, Visit};
use super::visitor::SignedIn;

const CARDS: usize = 48;

#[derive(Template)]
#[template(path = "catalog.html")]
struct CatalogPage {
    visit: Visit,
    connectors: Paged<Arc<ConnectorSummary>>,
    /// Matches that are left out because none of their actions can run.
    hidden: usize,
    has_only_built_ins: bool,
    /// Search results are in the order of their fit instead.
    is_grouped: bool,
}

impl CatalogPage {
    /// The page's cards, under their headings.
    fn groups(&self) -> impl Iterator<Item = (&str, &[Arc<ConnectorSummary>])> {
        let groups =
            self.connectors.items.chunk_by(|a, b| !self.is_grouped || heading(a) == heading(b));
        groups.map(|cards| (heading(&cards[0]), cards))
    }
}

fn heading(connector: &ConnectorSummary) -> &str {
    let otherwise =
        if connector.project.is_some() { "This project's own" } else { "More connectors" };
    connector.category.as_deref().unwrap_or(otherwise)
}

#[derive(Template)]
#[template(path = "connector.html")]
struct ConnectorPage {
    visit: Visit,
    connector: ConnectorDetail,
    actions: Paged<ActionSummary>,
    is_permitted: bool,
    destinations: Vec<String>,
}

pub(super) fn router() -> Router<Namespace> {
    Router::new()
        .route("/catalog", get(browse))
        .route("/catalog/{name}", get(show_connector))
        .route("/catalog/{name}/icon", get(show_icon))
        .route("/catalog/{name}/remove", post(remove_connector))
        .merge(import::router())
}

async fn browse(visit: Visit) -> PageResult<Page<CatalogPage>> {
    let Visit { namespace, person, query, .. } = &visit;
    let (tier, auth) = (query.word("tier")?, query.word("auth")?);
    let mut found =
        namespace.connectors(person, &CatalogFilter { q: query.text("q"), tier, auth }).await?;
    found.retain(|it| it.project.as_ref().is_none_or(|own| *own == visit.project));
    let matches = found.len();
    found.retain(|it| query.has("all") || is_usable(it));
    let is_grouped = query.get("q").trim().is_empty();
    if is_grouped {
        found.sort_by_cached_key(|it| {
            (it.project.is_none(), it.category.is_none(), it.category.clone())
        });
    }
    let all = namespace.connectors(person, &CatalogFilter::default()).await?;
    Ok(Page(CatalogPage {
        hidden: matches - found.len(),
        connectors: Paged::by("page", CARDS, found, query),
        has_only_built_ins: all.iter().all(|connector| connector.category.is_some()),
        is_grouped,
        visit,
    }))
}

async fn show_connector(mut visit: Visit) -> PageResult<Page<ConnectorPage>> {
    let Visit { namespace, person, name, query, .. } = &visit;
    let connector = namespace.connector(person, name).await?;
    let actions = namespace.connector_actions(person, name).await?;
    let actions = Paged::new(matching(&actions, query).into_iter().cloned().collect(), query);
    let destinations = namespace.connector_destinations(person, name).await?;
    if let Some(own) = &connector.summary.project {
        visit.project.clone_from(own);
    }
    let project = visit.projects.iter().find(|project| project.name == visit.project);
    let tiers = project.and_then(|project| project.tiers.as_ref());
    let is_permitted = tiers.is_none_or(|tiers| tiers.contains(&connector.summary.tier));
    Ok(Page(ConnectorPage { visit, connector, actions, is_permitted, destinations }))
}

async fn show_icon(
    State(namespace): State<Namespace>,
    SignedIn(person): SignedIn,
    Path(name): Path<String>,
) -> PageResult<impl IntoResponse> {
    let headers = [(CONTENT_TYPE, "image/png"), (CACHE_CONTROL, "private, max-age=86400")];
    Ok((headers, namespace.connector_icon(&person, &name).await?))
}

async fn remove_connector(Posted(visit, _): Posted) -> PageResult<Response> {
    visit.namespace.remove_connector(&visit.person, &visit.name).await?;
    Ok(Done::Deleted.on_to("/catalog"))
}

fn is_usable(connector: &ConnectorSummary) -> bool {
    connector.runnable_count > 0 || connector.capabilities.discovers
}

/// The actions that have the `effect` and every word of `q`. Those that have the words only in
/// their description come last, and a title that says little else comes first.
pub(super) fn matching<'a>(actions: &'a [ActionSummary], view: &Params) -> Vec<&'a ActionSummary> {
    let (typed, effect) = (view.get("q").to_lowercase(), view.get("effect"));
    let fitting = actions.iter().filter(|it| effect.is_empty() || it.effect.as_str() == effect);
    let words: Vec<&str> = typed.split_whitespace().collect();
    if words.is_empty() {
        return fitting.collect();
    }
    let rank = |action: &ActionSummary| {
        let mut text = String::new();
        [&action.title, &action.name, &action.path, &action.description].iter().position(|part| {
            text = format!("{text} {}", part.to_lowercase());
            words.iter().all(|word| text.contains(word))
        })
    };
    let mut ranked: Vec<_> = fitting.filter_map(|action| Some((rank(action)?, action))).collect();
    ranked.sort_by_key(|(rank, action)| (*rank, action.title.len()));
    ranked.into_iter().map(|(_, action)| action).collect()
}
