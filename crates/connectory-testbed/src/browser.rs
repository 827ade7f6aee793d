//! A browser without JavaScript: cookies, redirects, forms, and the headers that guard them.

use reqwest::{ClientBuilder, StatusCode};
use url::Url;

use crate::client::is_loopback;
use crate::transcript::Transcript;
use crate::{Client, Form, GiteaUser, Reply, Request};

const MAX_REDIRECTS: usize = 20;

/// Clones share their cookies. A redirect away from loopback is returned, never followed.
#[derive(Clone)]
pub struct Browser {
    client: Client,
    stop_before: Option<String>,
}

/// `Sec-Fetch-Site`, from the most trusted to the least. A chain of redirects keeps its worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum FetchSite {
    None,
    SameOrigin,
    SameSite,
    CrossSite,
}

impl FetchSite {
    fn between(page: &Url, target: &Url) -> Self {
        if page.origin() == target.origin() {
            Self::SameOrigin
        } else if page.host() == target.host() {
            Self::SameSite
        } else {
            Self::CrossSite
        }
    }

    fn as_str(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::SameOrigin => "same-origin",
            Self::SameSite => "same-site",
            Self::CrossSite => "cross-site",
        }
    }
}

impl Browser {
    /// Paths are opened under `base`.
    pub fn new(base: &str) -> Self {
        Self::recording(base, Transcript::default())
    }

    pub(crate) fn recording(base: &str, transcript: Transcript) -> Self {
        let client = Client::recording(base, transcript, ClientBuilder::new().cookie_store(true));
        Self { client, stop_before: None }
    }

    /// The same browser, except that it returns a redirect to a path under this one, unfollowed.
    /// [`Reply::location`] then gives, for instance, a callback that nobody has opened.
    #[must_use]
    pub fn stopping_before(&self, path: &str) -> Self {
        Self { stop_before: Some(path.to_owned()), ..self.clone() }
    }

    /// Bare HTTP with this browser's cookies.
    pub fn client(&self) -> &Client {
        &self.client
    }

    /// Opens a URL or path as if typed.
    pub async fn open(&self, target: &str) -> Reply {
        self.navigate(self.client.get(target), None, FetchSite::None).await
    }

    pub async fn submit(&self, form: Form) -> Reply {
        let (mut action, fields) = form.submission();
        let request = if form.method == "POST" {
            self.client.post(action.as_str()).form(&fields).header("origin", &form.origin)
        } else {
            action.query_pairs_mut().clear().extend_pairs(fields);
            self.client.get(action.as_str())
        };
        self.navigate(request, Some(&form.page), FetchSite::between(&form.page, &action)).await
    }

    /// Opens a page that has one form, and presses its first button.
    pub async fn confirm(&self, link: &str) -> Reply {
        let page = self.open(link).await.success();
        self.submit(page.form()).await
    }

    /// Follows a consent link through the sample service, as its user of this name.
    pub async fn consent_at_sample(&self, link: &str, user: &str) -> Reply {
        self.allow_at_sample(&self.confirm(link).await, user).await
    }

    /// Answers the sample service's own page.
    pub async fn allow_at_sample(&self, page: &Reply, user: &str) -> Reply {
        self.submit(page.press("Allow").set("user", user)).await
    }

    /// Follows a consent link through Gitea.
    pub async fn consent_at_gitea(&self, link: &str, user: &GiteaUser) -> Reply {
        self.allow_at_gitea(self.confirm(link).await, user).await
    }

    /// Answers Gitea's sign-in and authorization pages. It skips each that it has seen before.
    pub async fn allow_at_gitea(&self, mut page: Reply, user: &GiteaUser) -> Reply {
        if page.url.path() == "/user/login" {
            let form = page.press("Sign In").set("user_name", &user.name);
            page = self.submit(form.set("password", &user.password)).await;
        }
        if page.url.path() == "/login/oauth/authorize" && page.location().is_none() {
            page = self.submit(page.press("Authorize Application")).await;
        }
        page
    }

    async fn navigate(
        &self,
        mut request: Request,
        from: Option<&Url>,
        mut site: FetchSite,
    ) -> Reply {
        for _ in 0..MAX_REDIRECTS {
            let reply = request
                .header("accept", "text/html,*/*;q=0.8")
                .header("sec-fetch-dest", "document")
                .header("sec-fetch-mode", "navigate")
                .header("sec-fetch-site", site.as_str())
                .await;
            let Some(next) = self.next_stop(&reply) else { return reply };
            site = from.map_or(site, |page| site.max(FetchSite::between(page, &next)));
            request = self.client.get(next.as_str());
        }
        panic!("more than {MAX_REDIRECTS} redirects");
    }

    fn next_stop(&self, reply: &Reply) -> Option<Url> {
        let next = reply.location().filter(is_loopback)?;
        let keeps_method = [StatusCode::TEMPORARY_REDIRECT, StatusCode::PERMANENT_REDIRECT];
        assert!(
            reply.method == "GET" || !keeps_method.contains(&reply.status),
            "a browser would post the form again, to {next}: answer a form with 303"
        );
        let stops = self.stop_before.as_ref().is_some_and(|path| next.path().starts_with(path));
        (!stops).then_some(next)
    }
}
