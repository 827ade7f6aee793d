//! Keys and authorisations that are for one server. They name it by its path, which a later server
//! may have too, so none is left without its server.

use crate::store::changes::Change;
use crate::store::edit::Edit;
use crate::{Error, Result, ServerName};

impl Edit<'_> {
    /// For a server that was looked up before this edit began.
    pub(crate) async fn check_still_exists(&mut self, server: &ServerName) -> Result<()> {
        let deleted = || Error::NotFound(format!("`{}` has been deleted.", server.name));
        server.exists(self.db()).await?.then_some(()).ok_or_else(deleted)
    }

    /// Ends the keys, authorisations and tokens for this server and for any version of it.
    pub(crate) async fn end_access_to(&mut self, server: &ServerName) -> Result<()> {
        let path = server.path();
        let folder = path.trim_end_matches("mcp");
        for delete in [
            "DELETE FROM keys WHERE substr(server, 1, length($1)) = $1",
            "DELETE FROM authorizations WHERE substr(server, 1, length($1)) = $1",
            "DELETE FROM app_tokens WHERE substr(server, 1, length($1)) = $1",
        ] {
            if sqlx::query(delete).bind(folder).execute(self.db()).await?.rows_affected() > 0 {
                // They may be those of every user.
                self.changed(Change::Everything);
            }
        }
        self.unlist_from_apps(server).await
    }

    /// Ends a user's keys, authorisations and tokens for the servers of a project that they leave.
    pub(super) async fn end_access_in_project(&mut self, project: &str, user: &str) -> Result<()> {
        for delete in [
            "DELETE FROM keys WHERE user_name = $2 AND substr(server, 1, length($1)) = $1",
            "DELETE FROM authorizations WHERE user_name = $2 AND substr(server, 1, length($1)) = $1",
        ] {
            let folder = format!("/projects/{project}/");
            sqlx::query(delete).bind(folder).bind(user).execute(self.db()).await?;
        }
        Ok(())
    }
}
