//! A user of the namespace, with the three ways in that a real one has.

use crate::account::string_field;
use crate::{Account, Agent, Browser};

#[derive(Clone)]
pub struct Person {
    pub name: String,
    pub agent_key: String,
    /// Makes this person's keys and sign-in links.
    pub(crate) admin: Account,
}

impl Person {
    /// Their agent, at an MCP URL or path.
    pub fn agent(&self, mcp_url: &str) -> Agent {
        self.admin.with_key(&self.agent_key).agent(mcp_url)
    }

    /// The CLI and the REST API, with a new `api` key of theirs.
    pub async fn account(&self) -> Account {
        self.admin.with_key(&self.admin.create_key(&self.name, "api").await)
    }

    pub async fn sign_in_link(&self) -> String {
        let link = self.admin.cli(["user", "sign-in-link", &self.name]).await;
        string_field(&link.expect("a sign-in link"), "url")
    }

    /// A new browser in which they have signed in.
    pub async fn browser(&self) -> Browser {
        let browser = self.admin.browser();
        browser.confirm(&self.sign_in_link().await).await.success();
        browser
    }

    /// Signs in, and follows a consent link through the sample service under their own name.
    pub async fn consent_at_sample(&self, link: &str) {
        self.browser().await.consent_at_sample(link, &self.name).await.success();
    }
}
