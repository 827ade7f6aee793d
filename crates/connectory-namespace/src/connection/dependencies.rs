//! What a connection owes to rows other than its own: its project's tiers, its connector's tier
//! and the namespace's OAuth app. Any of them can change under it.

use indexmap::IndexMap;

use super::row::findings;
use super::snapshot::tier_refusal;
use super::{ConnectionDocument, Trust};
use crate::catalog::ConnectorSummary;
use crate::catalog::source::Tier;
use crate::store::{Db, from_json};
use crate::{OauthApp, Result};

pub(crate) struct DependencyState {
    pub(crate) project: String,
    pub(crate) name: String,
    pub(crate) tools: Vec<String>,
    /// Why its calls are stopped.
    pub(crate) tier_refusal: Option<String>,
    pub(crate) app: OauthAppUse,
}

#[derive(PartialEq)]
pub(crate) enum OauthAppUse {
    /// It needs no OAuth app, or its connector has none.
    None,
    /// It has the app's client, which has this id.
    Served(String),
    /// It needs the app, which serves other hosts.
    Unserved,
}

#[derive(sqlx::FromRow)]
struct Row {
    trust_id: String,
    project: String,
    name: String,
    tools: String,
    trust: String,
    document: String,
    excerpt: Option<String>,
    summary: String,
    tiers: Option<String>,
    app: Option<String>,
}

/// Of one project's connections or of all, by `trust_id`.
pub(crate) async fn dependency_states(
    db: &mut Db,
    project: Option<&str>,
) -> Result<IndexMap<String, DependencyState>> {
    let rows = sqlx::query_as::<_, Row>(
        "SELECT trust_id, project, c.name, tools, trust, document, summary, tiers, app,
           CASE WHEN app IS NOT NULL THEN basis END AS excerpt
         FROM connections c JOIN connectors ON connectors.name = connector
         JOIN projects ON projects.name = project LEFT JOIN oauth_apps ON oauth_apps.id = connector
         WHERE project = COALESCE($1, project) ORDER BY project, c.name",
    );
    let rows = rows.bind(project).fetch_all(db).await?;
    let state = |row: Row| {
        let tier_refusal = stored_tier_refusal(&row.project, row.tiers.as_deref(), &row.summary)?;
        let (app, tools) = (row.app_use()?, from_json(row.tools)?);
        let Row { trust_id, project, name, .. } = row;
        Ok((trust_id, DependencyState { project, name, tools, tier_refusal, app }))
    };
    rows.into_iter().map(state).collect()
}

/// From a project's `tiers` and a connector's `summary`, as they are stored.
pub(super) fn stored_tier_refusal(
    project: &str,
    tiers: Option<&str>,
    summary: &str,
) -> Result<Option<String>> {
    let Some(tiers) = tiers else { return Ok(None) };
    let (tiers, connector): (Vec<Tier>, ConnectorSummary) =
        (from_json(tiers)?, from_json(summary)?);
    Ok((!tiers.contains(&connector.tier)).then(|| tier_refusal(project, &connector)))
}

impl Row {
    fn app_use(&self) -> Result<OauthAppUse> {
        let Some((app, excerpt)) = self.app.as_ref().zip(self.excerpt.as_ref()) else {
            return Ok(OauthAppUse::None);
        };
        let findings = findings(&from_json(&self.summary)?, excerpt)?;
        let is_registered = findings.is_some_and(|it| it.client_id.is_some());
        if is_registered || !from_json::<ConnectionDocument>(&self.document)?.needs_oauth_app() {
            return Ok(OauthAppUse::None);
        }
        let (app, trust): (OauthApp, Trust) = (from_json(app)?, from_json(&self.trust)?);
        Ok(if app.serves(&trust) {
            OauthAppUse::Served(app.client_id)
        } else {
            OauthAppUse::Unserved
        })
    }
}
