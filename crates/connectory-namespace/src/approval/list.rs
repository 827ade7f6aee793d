//! Reading approvals: lists of summaries, one whole call, and a group of like ones.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};
use sqlx::AssertSqlSafe;
use utoipa::IntoParams;

use super::view::{ApprovalRow, may_see};
use super::{Approval, AskedCall, AttachedFile, StandingApproval, content, file};
use crate::identity::check_project;
use crate::store::{Db, clock};
use crate::{Error, Namespace, Person, Result, Role};

pub const PENDING_PAGE: usize = 2000;
const HISTORY_PAGE: usize = 100;
/// A group is for a person to read on one page.
const LARGEST_GROUP: usize = 200;
const LARGEST_GROUP_BYTES: i64 = 16 << 20;

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ApprovalFilter {
    /// Without it, every project in which one may see approvals.
    pub project: Option<String>,
    /// The newest hundred in any state, in place of the newest 2,000 that are pending.
    #[serde(default)]
    pub history: bool,
    /// The `id` of the last approval of the page before.
    pub before: Option<String>,
}

/// The pending calls of one user and one tool.
pub struct ApprovalGroup {
    /// The approval that names the group, in whatever state it now is.
    pub first: Approval,
    /// The oldest, each of them whole.
    pub calls: Vec<Approval>,
    /// How many more wait than fit on a page.
    pub left_out: usize,
}

/// Enough of a row to tell whether it belongs in a list.
#[derive(sqlx::FromRow)]
struct Listed {
    serial: i64,
    project: String,
    user_name: String,
}

impl Namespace {
    /// Newest first. A member sees only their own.
    pub async fn approvals(
        &self,
        person: &Person,
        filter: &ApprovalFilter,
    ) -> Result<Vec<Approval>> {
        let project = filter.project.as_deref();
        if let Some(project) = project {
            person.require(Role::Member, project)?;
            check_project(&mut *self.store.reader().await?, project).await?;
        }
        let before = self.serial_of(filter.before.as_deref()).await?;
        let (mut listed, page) = if filter.history {
            (self.newest(person, project, before).await?, HISTORY_PAGE)
        } else {
            (self.pending(person).await?, PENDING_PAGE)
        };
        listed.retain(|it| {
            it.serial < before
                && project.is_none_or(|project| project == it.project)
                && may_see(person, &it.project, &it.user_name)
        });
        listed.sort_by_key(|it| Reverse(it.serial));
        listed.dedup_by_key(|it| it.serial);
        let serials = listed.iter().take(page).map(|it| format!(", {}", it.serial));
        let sql = format!(
            "SELECT * FROM approvals WHERE serial IN (0{}) ORDER BY serial DESC",
            String::from_iter(serials)
        );
        let rows = sqlx::query_as(AssertSqlSafe(sql)).persistent(false);
        let rows: Vec<ApprovalRow> = rows.fetch_all(self.store.readers()).await?;
        rows.into_iter().map(|row| self.approval_view(person, &row)).collect()
    }

    /// How many pending approvals `person` can see, without reading their requests.
    pub async fn count_pending_approvals(&self, person: &Person) -> Result<usize> {
        let pending = self.pending(person).await?;
        Ok(pending.iter().filter(|it| may_see(person, &it.project, &it.user_name)).count())
    }

    /// With nothing shortened.
    pub async fn approval(&self, person: &Person, id: &str) -> Result<Approval> {
        let mut db = self.store.reader().await?;
        let row = ApprovalRow::load(&mut db, person, id).await?;
        let mut approval = whole(&mut db, self.approval_view(person, &row)?).await?;
        approval.standing = StandingApproval::find(&mut db, id).await?;
        Ok(approval)
    }

    /// The file at that place in the approval's `files`, and its bytes.
    pub async fn approval_file(
        &self,
        person: &Person,
        id: &str,
        position: usize,
    ) -> Result<(AttachedFile, Vec<u8>)> {
        let mut db = self.store.reader().await?;
        let row = ApprovalRow::load(&mut db, person, id).await?;
        let arguments = content::arguments(&mut db, &row).await?;
        let found = file::find_all(&arguments).nth(position);
        let found = found.ok_or_else(|| Error::NotFound("This call has no such file.".into()))?;
        Ok((found.describe(), found.bytes.into_owned()))
    }

    /// The calls that wait for the same user and tool as the approval `id`.
    pub async fn approval_group(&self, person: &Person, id: &str) -> Result<ApprovalGroup> {
        let mut db = self.store.reader().await?;
        let row = ApprovalRow::load(&mut db, person, id).await?;
        let first = self.approval_view(person, &row)?;
        let rows: Vec<ApprovalRow> = sqlx::query_as(
            "SELECT * FROM approvals WHERE state = 'pending' AND user_name = $1 AND expires_at > $2
             AND connection_id = $3 ORDER BY serial + 0",
        )
        .bind(&first.user)
        .bind(clock::now())
        .bind(&row.connection_id)
        .fetch_all(&mut *db)
        .await?;
        let (mut group, mut bytes) = (ApprovalGroup { first, calls: Vec::new(), left_out: 0 }, 0);
        for row in rows {
            let approval = self.approval_view(person, &row)?;
            if approval.call.tool != group.first.call.tool {
                continue;
            }
            if group.calls.len() == LARGEST_GROUP || bytes >= LARGEST_GROUP_BYTES {
                group.left_out += 1;
            } else {
                bytes += row.size.unwrap_or_default();
                group.calls.push(whole(&mut db, approval).await?);
            }
        }
        Ok(group)
    }

    async fn serial_of(&self, id: Option<&str>) -> Result<i64> {
        let Some(id) = id else { return Ok(i64::MAX) };
        let serial = sqlx::query_scalar("SELECT serial FROM approvals WHERE id = $1").bind(id);
        let serial = serial.fetch_optional(self.store.readers()).await?;
        serial.ok_or_else(|| Error::in_field("before", "There is no such approval."))
    }

    /// Few are pending at any time, so they are all read and then sifted, except for an end user,
    /// of whom thousands may be asking.
    async fn pending(&self, person: &Person) -> Result<Vec<Listed>> {
        let all = "SELECT serial, project, user_name FROM approvals
                   WHERE state = 'pending' AND expires_at > $1";
        let pending = match person.app() {
            None => sqlx::query_as(all).bind(clock::now()),
            Some(_) => {
                let own = AssertSqlSafe(format!("{all} AND user_name = $2"));
                sqlx::query_as(own).bind(clock::now()).bind(person.user())
            }
        };
        Ok(pending.fetch_all(self.store.readers()).await?)
    }

    /// A page for each project in which `person` decides, and one of their own.
    async fn newest(
        &self,
        person: &Person,
        project: Option<&str>,
        before: i64,
    ) -> Result<Vec<Listed>> {
        let page = |condition: &str| {
            let sql = format!(
                "SELECT serial, project, user_name FROM approvals WHERE serial < $1 {condition}
                 ORDER BY serial DESC LIMIT {HISTORY_PAGE}"
            );
            sqlx::query_as::<_, Listed>(AssertSqlSafe(sql)).bind(before)
        };
        let pages = match project {
            None if person.is_admin() => vec![page("")],
            None => {
                let projects = self.projects(person).await?.into_iter();
                let deciding = projects.filter(|project| project.role >= Role::Approver);
                let deciding = deciding.map(|project| page("AND project = $2").bind(project.name));
                deciding.chain([page("AND user_name = $2").bind(person.user())]).collect()
            }
            Some(project) if person.has(Role::Approver, project) => {
                vec![page("AND project = $2").bind(project)]
            }
            // The `||` keeps the planner off the index of the project's whole history.
            Some(project) => {
                let own = page("AND user_name = $2 AND project || '' = $3");
                vec![own.bind(person.user()).bind(project)]
            }
        };
        let mut listed = Vec::new();
        for page in pages {
            listed.extend(page.fetch_all(self.store.readers()).await?);
        }
        Ok(listed)
    }
}

async fn whole(db: &mut Db, summary: Approval) -> Result<Approval> {
    let call: AskedCall = content::restore(db, &summary.id, summary.call).await?;
    let files = file::find_all(&call.arguments).map(|found| found.describe()).collect();
    Ok(Approval { call, files, ..summary })
}
