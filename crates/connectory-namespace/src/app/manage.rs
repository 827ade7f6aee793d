//! Making, changing and deleting apps.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::json;
use utoipa::ToSchema;

use super::name::{app_id, full_name};
use super::{AppDocument, AppKey, token};
use crate::audit::{self, Kind, Record};
use crate::document::names::check_name;
use crate::identity::check_project;
use crate::store::changes::Change;
use crate::store::edit::Edit;
use crate::store::{Db, clock, from_json, to_json};
use crate::{Error, Namespace, Person, Result, Revision, Role, Saving, ServerName, approval};

/// More would hold up other writers, so the sweep removes them.
const END_USERS_DELETED_AT_ONCE: i64 = 2000;
const FORGET_EMPTIED_APPS: &str = "DELETE FROM apps WHERE project IS NULL
    AND NOT EXISTS (SELECT 1 FROM users WHERE app = apps.id)";

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Application {
    pub project: String,
    pub name: String,
    pub document: AppDocument,
    /// Those that still work, newest first.
    pub keys: Vec<AppKey>,
    /// Only in the reply that creates the app.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
}

impl Namespace {
    pub async fn applications(&self, person: &Person, project: &str) -> Result<Vec<Application>> {
        person.require(Role::Manager, project)?;
        let mut db = self.store.reader().await?;
        check_project(&mut db, project).await?;
        let mut all = Vec::new();
        for (name, document) in documents_in(&mut db, project).await? {
            all.push(Application::load(&mut db, (project, &name), document).await?);
        }
        Ok(all)
    }

    pub async fn application(&self, person: &Person, place: (&str, &str)) -> Result<Application> {
        let document = self.app_access(person, place).await?.app.document.clone();
        Application::load(&mut *self.store.reader().await?, place, document).await
    }

    /// An app that is new comes with its key.
    pub async fn save_application(
        &self,
        person: &Person,
        place @ (project, name): (&str, &str),
        document: AppDocument,
        saving: Saving,
    ) -> Result<Application> {
        person.require(Role::Manager, project)?;
        let mut edit = self.edit(person).await?;
        check_project(edit.db(), project).await?;
        let present = stored(edit.db(), place).await?;
        saving.check("app", name, present.is_some())?;
        present.as_ref().map(|it| check_seen(name, it, saving.seen())).transpose()?;
        edit.put_app(place, document).await?;
        let key = match present {
            Some(_) => None,
            None => Some(edit.add_app_key(place).await?.key),
        };
        edit.commit().await?;
        Ok(Application { key, ..self.application(person, place).await? })
    }

    pub async fn delete_application(
        &self,
        person: &Person,
        place @ (project, name): (&str, &str),
        seen: Option<Revision>,
    ) -> Result<()> {
        person.require(Role::Manager, project)?;
        let mut edit = self.edit(person).await?;
        let present = stored(edit.db(), place).await?;
        Saving::Update.check("app", name, present.is_some())?;
        present.map(|it| check_seen(name, &it, seen)).transpose()?;
        edit.delete_app(place).await?;
        edit.commit().await
    }

    pub(crate) async fn sweep_apps(&self) -> Result<()> {
        let (store, now) = (&self.store, clock::now());
        self.callers.forget_where(|_, caller| caller.has_expired());
        store.sweep("app_tokens", "expires_at < $1", now).await?;
        // Tokens outlast the key that made them.
        store.sweep("app_keys", "expires_at < $1", clock::before(token::LONGEST_LIFETIME)).await?;
        audit::sweep_failures_of_end_users(store).await?;
        let orphaned = "app IN (SELECT id FROM apps WHERE project IS NULL) AND created_at <= $1";
        store.sweep("users", orphaned, i64::MAX).await?;
        sqlx::query(FORGET_EMPTIED_APPS).execute(store.writers()).await?;
        Ok(())
    }
}

impl Application {
    async fn load(db: &mut Db, place: (&str, &str), document: AppDocument) -> Result<Self> {
        let (project, name) = (place.0.to_owned(), place.1.to_owned());
        let keys = AppKey::of(db, &app_id(&project, &name)).await?;
        Ok(Self { project, name, document, keys, key: None })
    }
}

impl Edit<'_> {
    /// Whether anything changed.
    pub(crate) async fn put_app(
        &mut self,
        place @ (project, name): (&str, &str),
        document: AppDocument,
    ) -> Result<bool> {
        check_name("app", name)?;
        let document = document.checked(self.db(), project).await?;
        if stored(self.db(), place).await?.as_ref() == Some(&document) {
            return Ok(false);
        }
        self.store_app(place, &document).await?;
        let detail = json!(AppDocument { logo: None, ..document });
        let record = Record::new(self.author, Kind::Change, project, "app.save", name);
        self.record(record.with_detail(&detail)).await?;
        Ok(true)
    }

    pub(crate) async fn delete_app(&mut self, (project, name): (&str, &str)) -> Result<()> {
        let id = app_id(project, name);
        for statement in
            ["UPDATE apps SET project = NULL WHERE id = $1", "DELETE FROM app_keys WHERE app = $1"]
        {
            sqlx::query(statement).bind(&id).execute(self.db()).await?;
        }
        sqlx::query(
            "DELETE FROM users WHERE name IN (SELECT name FROM users WHERE app = $1 LIMIT $2)",
        )
        .bind(&id)
        .bind(END_USERS_DELETED_AT_ONCE)
        .execute(self.db())
        .await?;
        sqlx::query(FORGET_EMPTIED_APPS).execute(self.db()).await?;
        approval::forget_app(self.db(), &full_name(&id, "")).await?;
        // A later app of this name must not find these end users' grants in any cache.
        self.changed(Change::Everything);
        self.audit(project, "app.delete", name).await
    }

    /// A later server of the same name may have a shared credential that nobody meant to give out.
    pub(crate) async fn unlist_from_apps(&mut self, server: &ServerName) -> Result<()> {
        for (name, before) in documents_in(self.db(), &server.project).await? {
            let mut after = before.clone();
            after.unlist(server);
            if after != before {
                self.store_app((&server.project, &name), &after).await?;
            }
        }
        Ok(())
    }

    async fn store_app(
        &mut self,
        (project, name): (&str, &str),
        document: &AppDocument,
    ) -> Result<()> {
        let id = app_id(project, name);
        let upsert = sqlx::query(
            "INSERT INTO apps (id, project, document) VALUES ($1, $2, $3)
             ON CONFLICT (id) DO UPDATE SET document = $3 WHERE apps.project IS NOT NULL",
        );
        let upsert = upsert.bind(&id).bind(project).bind(to_json(document));
        if upsert.execute(self.db()).await?.rows_affected() == 0 {
            return Err(Error::Conflict(format!(
                "The end users of a deleted app `{name}` are still being removed. Try again in a \
                 few minutes, or choose another name."
            )));
        }
        self.changed(Change::App(id));
        Ok(())
    }
}

/// By name.
pub(crate) async fn documents_in(
    db: &mut Db,
    project: &str,
) -> Result<BTreeMap<String, AppDocument>> {
    let rows = sqlx::query_as("SELECT id, document FROM apps WHERE project = $1").bind(project);
    let named = |(id, document): (String, String)| {
        Ok((id[project.len() + 1..].to_owned(), from_json(document)?))
    };
    rows.fetch_all(db).await?.into_iter().map(named).collect()
}

pub(super) async fn stored(
    db: &mut Db,
    (project, name): (&str, &str),
) -> Result<Option<AppDocument>> {
    let row = sqlx::query_scalar("SELECT document FROM apps WHERE id = $1 AND project IS NOT NULL");
    let row: Option<String> = row.bind(app_id(project, name)).fetch_optional(db).await?;
    row.map(from_json).transpose()
}

fn check_seen(name: &str, present: &AppDocument, seen: Option<Revision>) -> Result<()> {
    present.revision().check(seen, name, "Look at it again.")
}
