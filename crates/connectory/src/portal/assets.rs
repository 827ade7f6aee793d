//! The static files. Their URLs change with their content, so browsers may keep them for ever.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::LazyLock;

use axum::Router;
use axum::extract::RawQuery;
use axum::routing::get;
use connectory_namespace::Namespace;
use http::header::{CACHE_CONTROL, CONTENT_TYPE};

const FILES: [(&str, &str, &str); 5] = [
    ("base.css", "text/css; charset=utf-8", include_str!("../../static/base.css")),
    ("portal.css", "text/css; charset=utf-8", include_str!("../../static/portal.css")),
    ("approvals.css", "text/css; charset=utf-8", include_str!("../../static/approvals.css")),
    ("portal.js", "text/javascript; charset=utf-8", include_str!("../../static/portal.js")),
    ("mark.svg", "image/svg+xml", include_str!("../../static/mark.svg")),
];

static VERSION: LazyLock<String> = LazyLock::new(|| {
    let mut hasher = DefaultHasher::new();
    FILES.hash(&mut hasher);
    format!("v={:x}", hasher.finish())
});

pub(crate) fn url(name: &str) -> String {
    format!("/static/{name}?{}", *VERSION)
}

pub(super) fn router() -> Router<Namespace> {
    FILES.into_iter().fold(Router::new(), |router, (name, media_type, content)| {
        let serve = move |RawQuery(query): RawQuery| async move {
            // During an upgrade, another replica's page may ask for a version that this one lacks.
            let is_current = query.as_ref() == Some(&*VERSION);
            let caching =
                if is_current { "public, max-age=31536000, immutable" } else { "no-cache" };
            ([(CONTENT_TYPE, media_type), (CACHE_CONTROL, caching)], content)
        };
        router.route(&format!("/static/{name}"), get(serve))
    })
}
