//! The namespace's users, and their sign-in links.

use askama::Template;
use axum::response::{IntoResponse, Response};
use connectory_namespace::{Error, NewUser, Result, User, document};
use serde_json::json;

use super::{ROLES, showing};
use crate::portal::fields::{Field, Fields, FormPage};
use crate::portal::page::{Page, PageResult};
use crate::portal::paging::Paged;
use crate::portal::params::Params;
use crate::portal::visit::{Done, Posted, Visit};

const PATH: &str = "/settings/users";

#[derive(Template)]
#[template(path = "users.html")]
pub(super) struct UsersPage {
    visit: Visit,
    users: Paged<User>,
    fields: Fields,
    has_sso: bool,
    /// A user and their sign-in link, only in the reply to the form that made it.
    link: Option<(String, String)>,
}

pub(super) async fn show(visit: Visit) -> PageResult<Page<UsersPage>> {
    Ok(Page(UsersPage::load(visit).await?))
}

pub(super) async fn change(Posted(visit, form): Posted) -> PageResult<Response> {
    let (Visit { namespace, person, .. }, user) = (&visit, form.get("id"));
    person.require_admin()?;
    let (list, is_own) = (showing(PATH, user), user == person.user());
    match form.get("do") {
        "remove" => {
            namespace.remove_user(person, user).await?;
            Ok(Done::Deleted.on_to(if is_own { "/signed-out" } else { PATH }))
        }
        change @ ("make_admin" | "end_admin") => {
            namespace.set_admin(person, user, change == "make_admin").await?;
            Ok(Done::Saved.on_to(if is_own { "/" } else { &list }))
        }
        "link" => {
            let link = (user.to_owned(), namespace.create_sign_in_link(person, user).await?.url);
            Ok(Page(UsersPage { link: Some(link), ..UsersPage::load(visit).await? })
                .into_response())
        }
        _ => match add_user(&visit, &form).await {
            Ok(added) => Ok(Done::Saved.on_to(&showing(PATH, &added.name))),
            Err(error) => UsersPage::load(visit).await?.refused(&form, error),
        },
    }
}

async fn add_user(visit: &Visit, form: &Params) -> Result<User> {
    let (name, role) = (form.get("name").trim(), form.get("role"));
    // Otherwise a namesake would be sent the sign-in link of the user who has the name.
    if visit.namespace.user(&visit.person, name).await.is_ok() {
        return Err(Error::Conflict(format!(
            "`{name}` is a user already. Give roles under Members."
        )));
    }
    let new: NewUser =
        document::parse(json!({"name": name, "role": role, "project": form.get("project")}))?;
    visit.namespace.add_user(&visit.person, &new).await
}

fn roles(user: &User) -> String {
    let roles = user.roles.iter().map(|(project, role)| format!("{role} of {project}"));
    connectory_toolkit::abridged(&Vec::from_iter(roles).join(", "), 200)
}

/// The shared grants that end when an admin no longer belongs to every project.
fn shared_outside_own_projects(user: &User) -> Vec<&str> {
    let is_outside = |place: &&str| {
        place.split_once('/').is_some_and(|(project, _)| !user.roles.contains_key(project))
    };
    user.shared_grants.iter().map(String::as_str).filter(is_outside).collect()
}

impl UsersPage {
    async fn load(visit: Visit) -> Result<Self> {
        let mut users = visit.namespace.users(&visit.person).await?;
        users.retain(|user| visit.query.finds(&user.name));
        let projects = visit.projects.iter().map(|project| (&project.name, &project.name));
        let fields = [
            Field::text("name", "Name").required(true),
            Field::choice("role", "Role", ROLES),
            Field::choice("project", "Project", projects).value(Some(&visit.project)),
        ];
        Ok(Self {
            users: Paged::showing(25, users, &visit.query, |user| &user.name),
            has_sso: visit.namespace.has_sso().await?,
            fields: fields.into_iter().collect(),
            link: None,
            visit,
        })
    }
}

impl FormPage for UsersPage {
    fn fields(&mut self) -> &mut Fields {
        &mut self.fields
    }
}
