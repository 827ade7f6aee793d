//! Who is in a project, and with which role.

use askama::Template;
use axum::response::Response;
use connectory_namespace::{Error, Member, Result};

use super::ROLES;
use crate::portal::fields::{Field, Fields, FormPage};
use crate::portal::page::{Page, PageResult};
use crate::portal::paging::Paged;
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
    let path = visit.at("/members");
    if form.is("do", "remove") {
        visit.namespace.remove_member(&visit.person, &visit.project, form.get("id")).await?;
        return Ok(Done::Deleted.on_to(&path));
    }
    match set_member(&visit, &form).await {
        Ok(()) => Ok(Done::Saved.on_to(&path)),
        Err(error) => MembersPage::load(visit).await?.refused(&form, error),
    }
}

async fn set_member(visit: &Visit, form: &Params) -> Result<()> {
    let (user, role) = (form.get("user").trim().to_owned(), form.word("role")?.unwrap_or_default());
    match visit.namespace.set_member(&visit.person, &visit.project, &Member { user, role }).await {
        Err(Error::NotFound(message)) => Err(Error::in_field("user", message)),
        outcome => outcome,
    }
}

impl MembersPage {
    async fn load(visit: Visit) -> Result<Self> {
        let mut members = visit.namespace.members(&visit.person, &visit.project).await?;
        members.retain(|member| visit.query.finds(&member.user));
        let fields =
            [Field::text("user", "User").required(true), Field::choice("role", "Role", ROLES)];
        let members = Paged::new(members, &visit.query);
        Ok(Self { visit, members, fields: fields.into_iter().collect() })
    }
}

impl FormPage for MembersPage {
    fn fields(&mut self) -> &mut Fields {
        &mut self.fields
    }
}
