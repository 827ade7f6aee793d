//! Who is in a project, and with which role.

use askama::Template;
use axum::response::Response;
use connectory_namespace::{Error, Member, PresentRole, Result};

use super::{ROLES, showing};
use crate::portal::fields::{Field, Fields, FormPage};
use crate::portal::page::{Page, PageResult};
use crate::portal::paging::{Paged, ROWS};
use crate::portal::params::Params;
use crate::portal::visit::{Done, Posted, Visit};

#[derive(Template)]
#[template(path = "members.html")]
pub(super) struct MembersPage {
    visit: Visit,
    members: Paged<Member>,
    fields: Fields,
}

pub(super) async fn show(visit: Visit) -> PageResult<Page<MembersPage>> {
    Ok(Page(MembersPage::load(visit).await?))
}

pub(super) async fn change(Posted(visit, form): Posted) -> PageResult<Response> {
    let Visit { namespace, person, project, .. } = &visit;
    let user = form.text("id").unwrap_or_else(|| form.get("user").trim().to_owned());
    let (done, outcome) = if form.is("do", "remove") {
        (Done::Deleted, namespace.remove_member(person, project, &user).await)
    } else {
        (Done::Saved, set_role(&visit, &user, &form).await)
    };
    match outcome {
        // Their new role may not let them see this page.
        Ok(()) if user == person.user() && !person.is_admin() => Ok(done.on_to("/")),
        Ok(()) => Ok(done.on_to(&showing(&visit.at("/members"), &user))),
        Err(error) => MembersPage::load(visit).await?.refused(&form, error),
    }
}

async fn set_role(visit: &Visit, user: &str, form: &Params) -> Result<()> {
    let Visit { namespace, person, project, .. } = visit;
    let role = form.word("role")?.unwrap_or_default();
    let present = form.word("seen")?.map_or(PresentRole::NoMember, PresentRole::Is);
    match namespace.set_member(person, (project, user), role, present).await {
        Err(Error::NotFound(message) | Error::Conflict(message)) if !form.has("id") => {
            Err(Error::in_field("user", message))
        }
        outcome => outcome,
    }
}

impl MembersPage {
    async fn load(visit: Visit) -> Result<Self> {
        let mut members = visit.namespace.members(&visit.person, &visit.project).await?;
        members.retain(|member| visit.query.finds(&member.user));
        let fields =
            [Field::text("user", "User").required(true), Field::choice("role", "Role", ROLES)];
        let members = Paged::showing(ROWS, members, &visit.query, |member| &member.user);
        Ok(Self { visit, members, fields: fields.into_iter().collect() })
    }
}

impl FormPage for MembersPage {
    fn fields(&mut self) -> &mut Fields {
        &mut self.fields
    }
}
