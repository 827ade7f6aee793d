//! Adding connectors. The reply is one page that is sent as the work goes on, so progress needs
//! neither script nor a second request, which another replica might answer.

use std::convert::Infallible;

use askama::Template;
use axum::Router;
use axum::body::Body;
use axum::extract::DefaultBodyLimit;
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::routing::get;
use connectory_namespace::source::{MAX_SOURCE_BYTES, Tier};
use connectory_namespace::{
    Error, Import, ImportOptions, ImportProgress, ImportReport, Namespace, OverlayChoice,
    PUBLIC_CATALOG_URL,
};
use connectory_toolkit::abridged;
use futures_util::StreamExt;
use tokio::sync::mpsc;

use crate::portal::fields::{Field, Fields, FormPage};
use crate::portal::page::{Page, PageResult};
use crate::portal::params::Params;
use crate::portal::upload::Upload;
use crate::portal::visit::{Posted, Visit};
use crate::portal::words;

/// Where the page's template takes the progress. No escaped text can look like it.
const SEAM: &str = "<!--progress-->";
const STEPS: usize = 100;

#[derive(Template)]
#[template(path = "import.html")]
struct ImportPage {
    visit: Visit,
    fields: Fields,
    report: Option<ImportReport>,
}

#[derive(Template)]
#[template(path = "parts/progress.html")]
struct ProgressPanel {
    progress: ImportProgress,
}

pub(super) fn router() -> Router<Namespace> {
    let largest = DefaultBodyLimit::max(usize::try_from(MAX_SOURCE_BYTES).unwrap_or(usize::MAX));
    Router::new()
        .route("/catalog-import", get(show_form).post(upload).layer(largest))
        .route("/catalog-import/sync", get(async || Redirect::to("/catalog-import")).post(sync))
}

async fn show_form(visit: Visit) -> PageResult<Page<ImportPage>> {
    Ok(Page(ImportPage::new(visit)?))
}

async fn sync(Posted(visit, form): Posted) -> PageResult<Response> {
    visit.person.require_admin()?;
    let url = form.text("mirror").unwrap_or_else(|| PUBLIC_CATALOG_URL.into());
    ImportPage::new(visit)?.run(Import::Url { url, header: None }, OverlayChoice::Keep, form)
}

async fn upload(Upload { visit, form, files }: Upload) -> PageResult<Response> {
    let page = ImportPage::new(visit)?;
    options(&form)?.admit(&page.visit.person)?;
    let picked = |field: &str| files.iter().find(|file| file.field == field);
    let overlay = match picked("overlay").map(|it| OverlayChoice::of_file(&it.name, &it.bytes)) {
        Some(Ok(overlay)) => overlay,
        Some(Err(error)) => return page.refused(&form, error),
        None if form.has("no_overlay") => OverlayChoice::Remove,
        None => OverlayChoice::Keep,
    };
    let file =
        picked("file").map(|it| Import::File { name: it.name.clone(), bytes: it.bytes.clone() });
    let header = form.text("header").map(Into::into);
    match (file, form.text("url").map(|url| Import::Url { url, header })) {
        (Some(source), None) | (None, Some(source)) => page.run(source, overlay, form),
        _ => page.refused(&form, Error::in_field("url", "Give either a file or a URL.")),
    }
}

fn options(form: &Params) -> Result<ImportOptions, Error> {
    Ok(ImportOptions {
        name: form.text("name"),
        tier: form.word("tier")?,
        project: form.text("project"),
        ..ImportOptions::default()
    })
}

/// Such as "3 actions: a, b, c".
fn listed(actions: &[String]) -> String {
    format!("{}: {}", words::count(actions.len(), "action"), abridged(&actions.join(", "), 600))
}

fn update_path(connection: &str) -> String {
    format!("/projects/{}/update", connection.replacen('/', "/connections/", 1))
}

impl ImportPage {
    fn new(visit: Visit) -> Result<Self, Error> {
        if !visit.person.is_admin() {
            visit.require_manager()?;
        }
        let mut fields = Fields::default();
        fields.add(
            Field::text("url", "Or its URL")
                .placeholder("https://example.com/openapi.json")
                .help("A definition, an archive, or a GraphQL endpoint to ask for its schema."),
        );
        fields.add(
            Field::secret("header", "Header")
                .help("For a URL that needs a credential, as Name: value. It is not kept."),
        );
        fields.add(
            Field::text("name", "Name").help("Taken from the definition's title unless given."),
        );
        let own = (visit.project.as_str(), format!("Only the project {}", visit.project));
        let all = visit.person.is_admin().then(|| ("", "Every project".to_owned()));
        fields.add(Field::choice("project", "Who may use it", all.into_iter().chain([own])));
        if visit.person.is_admin() {
            let tiers = Tier::ALL.map(|tier| (tier.as_str(), tier.title()));
            let tiers = [("", "As the source implies")].into_iter().chain(tiers);
            fields.add(Field::choice("tier", "Tier", tiers));
        }
        let help = "An OpenAPI Overlay that mends the definition, now and at each later update.";
        fields.add(Field::files("overlay", "Overlay", false).help(help));
        fields.add(Field::check("no_overlay", "Drop the overlay that the connector has", false));
        let help = "The URL of a copy of its archive, for a server that cannot reach GitHub.";
        fields.add(Field::text("mirror", "Mirror").help(help).group("sync"));
        Ok(Self { visit, fields, report: None })
    }

    fn run(mut self, source: Import, overlay: OverlayChoice, form: Params) -> PageResult<Response> {
        let options = ImportOptions { overlay, ..options(&form)? };
        let (sender, mut pieces) = mpsc::unbounded_channel();
        let send = move |piece: String| drop(sender.send(piece));
        send(self.halves().0);
        send(ProgressPanel { progress: ImportProgress::default() }.to_string());
        tokio::spawn(async move {
            let report = |progress: ImportProgress| {
                let is_last = progress.done == progress.total;
                if is_last || progress.done.is_multiple_of(progress.total.div_ceil(STEPS)) {
                    send(ProgressPanel { progress }.to_string());
                }
            };
            let Visit { namespace, person, .. } = &self.visit;
            match namespace.import(person, source, &options, report).await {
                Ok(report) => self.report = Some(report),
                Err(mut error) => {
                    if let Error::Invalid { field: Some(field), .. } = &mut error
                        && form.has("mirror")
                    {
                        "mirror".clone_into(field);
                    }
                    if let Err(error) = self.fields.refuse(&form, error) {
                        error.log();
                        self.fields.refusal = Some(error.to_string());
                    }
                }
            }
            send(self.halves().1);
        });
        let pieces = futures_util::stream::poll_fn(move |context| pieces.poll_recv(context));
        let body = Body::from_stream(pieces.map(Ok::<_, Infallible>));
        // The header keeps nginx from holding the page back until its end.
        Ok(([("x-accel-buffering", "no")], Html(body)).into_response())
    }

    fn halves(&self) -> (String, String) {
        let page = self.to_string();
        let (before, after) = page.split_once(SEAM).unwrap_or((&page, ""));
        (before.to_owned(), after.to_owned())
    }
}

impl FormPage for ImportPage {
    fn fields(&mut self) -> &mut Fields {
        &mut self.fields
    }
}
