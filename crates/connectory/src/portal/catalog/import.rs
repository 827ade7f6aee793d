//! Adding connectors. The reply is one page that is sent as the work goes on, so progress needs
//! neither script nor a second request, which another replica might answer.

use std::convert::Infallible;

use askama::Template;
use axum::Router;
use axum::body::Body;
use axum::extract::multipart::{MultipartError, MultipartRejection};
use axum::extract::{DefaultBodyLimit, Multipart};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::{get, post};
use connectory_namespace::source::{MAX_SOURCE_BYTES, Tier};
use connectory_namespace::{
    Error, Import, ImportOptions, ImportProgress, ImportReport, Namespace, PUBLIC_CATALOG_URL,
};
use futures_util::StreamExt;
use http::{HeaderMap, StatusCode};
use tokio::sync::mpsc;

use crate::portal::fields::{Field, Fields, FormPage};
use crate::portal::page::{Page, PageResult};
use crate::portal::params::Params;
use crate::portal::visit::{Posted, Visit};
use crate::portal::visitor::{check_same_origin, signed_in};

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
struct Step {
    progress: ImportProgress,
}

pub(super) fn router() -> Router<Namespace> {
    let largest = DefaultBodyLimit::max(usize::try_from(MAX_SOURCE_BYTES).unwrap_or(usize::MAX));
    Router::new()
        .route("/catalog-import", get(show_form).post(upload).layer(largest))
        .route("/catalog-import/sync", post(sync))
}

async fn show_form(visit: Visit) -> PageResult<Page<ImportPage>> {
    Ok(Page(ImportPage::new(visit)?))
}

async fn sync(Posted(visit, form): Posted) -> PageResult<Response> {
    ImportPage::new(visit)?.run(Import::Url(PUBLIC_CATALOG_URL.into()), form)
}

async fn upload(
    visit: Visit,
    headers: HeaderMap,
    parts: Result<Multipart, MultipartRejection>,
) -> PageResult<Response> {
    // Before the body is read, since it may be very large.
    check_same_origin(&visit.namespace, &headers)?;
    let page = ImportPage::new(visit)?;
    let parts = parts.map_err(|refusal| (refusal.status(), refusal.body_text()))?;
    let (form, file) = read_upload(parts).await?;
    // Again, since the sign-in or its role may have gone during the upload.
    signed_in(&page.visit.namespace, &headers).await?.require_admin()?;
    page.visit.person.check_form_token(form.get("form_token"))?;
    match (file, form.text("url").map(Import::Url)) {
        (Some(source), None) | (None, Some(source)) => page.run(source, form),
        _ => page.refused(&form, Error::in_field("url", "Give either a file or a URL.")),
    }
}

async fn read_upload(
    mut parts: Multipart,
) -> Result<(Params, Option<Import>), (StatusCode, String)> {
    let reading = async {
        let (mut texts, mut file) = (Vec::new(), None);
        while let Some(part) = parts.next_field().await? {
            let field = part.name().unwrap_or_default().to_owned();
            match part.file_name().map(str::to_owned) {
                Some(name) if name.is_empty() => {}
                Some(name) => file = Some(Import::File { name, bytes: part.bytes().await? }),
                None => texts.push((field, part.text().await?)),
            }
        }
        Ok((texts.into_iter().collect(), file))
    };
    reading.await.map_err(|error: MultipartError| (error.status(), error.body_text()))
}

impl ImportPage {
    fn new(visit: Visit) -> Result<Self, Error> {
        visit.person.require_admin()?;
        let tiers = Tier::ALL.map(|tier| (tier.as_str(), tier.title()));
        let fields = [
            Field::text("url", "Or its URL").placeholder("https://example.com/openapi.json"),
            Field::text("name", "Name").help("Taken from the definition's title unless given."),
            Field::choice("tier", "Tier", [("", "As the source implies")].into_iter().chain(tiers)),
        ];
        Ok(Self { visit, fields: fields.into_iter().collect(), report: None })
    }

    fn run(mut self, source: Import, form: Params) -> PageResult<Response> {
        let options = ImportOptions { name: form.text("name"), tier: form.word("tier")? };
        let (sender, mut pieces) = mpsc::unbounded_channel();
        let send = move |piece: String| drop(sender.send(piece));
        send(self.halves().0);
        send(Step { progress: ImportProgress::default() }.to_string());
        tokio::spawn(async move {
            let report = |progress: ImportProgress| {
                let is_last = progress.done == progress.total;
                if is_last || progress.done.is_multiple_of(progress.total.div_ceil(STEPS)) {
                    send(Step { progress }.to_string());
                }
            };
            let Visit { namespace, person, .. } = &self.visit;
            match namespace.import(person, source, &options, report).await {
                Ok(report) => self.report = Some(report),
                Err(error) => {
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

#[cfg(test)]
mod tests {
    use axum::extract::FromRequest;

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn an_upload_that_stalls_is_ended() {
        let stalled = futures_util::stream::pending::<Result<String, Infallible>>();
        let request = http::Request::post("/")
            .header("content-type", "multipart/form-data; boundary=edge")
            .body(Body::from_stream(stalled));
        let parts = Multipart::from_request(request.unwrap(), &()).await.unwrap();

        let (_, message) = read_upload(parts).await.err().unwrap();

        assert_eq!(message, "The request's body did not arrive whole.");
    }
}
