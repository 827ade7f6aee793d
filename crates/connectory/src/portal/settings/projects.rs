//! The namespace's projects, and which tiers of connector each may use.

use askama::Template;
use axum::response::Response;
use connectory_namespace::source::Tier;
use connectory_namespace::{Project, ProjectDocument, Result, Saving};

use crate::portal::fields::{Field, Fields, FormPage};
use crate::portal::page::{Page, PageResult};
use crate::portal::paging::Paged;
use crate::portal::params::Params;
use crate::portal::visit::{Done, Posted, Visit};

const PATH: &str = "/settings/projects";

#[derive(Template)]
#[template(path = "projects.html")]
pub(super) struct ProjectsPage {
    visit: Visit,
    projects: Paged<Project>,
    fields: Fields,
}

pub(super) async fn show(visit: Visit) -> PageResult<Page<ProjectsPage>> {
    Ok(Page(ProjectsPage::new(visit)?))
}

pub(super) async fn change(Posted(visit, form): Posted) -> PageResult<Response> {
    let Visit { namespace, person, .. } = &visit;
    let (name, document, saving) = match form.get("do") {
        "delete" => {
            namespace.delete_project(person, form.get("id")).await?;
            return Ok(Done::Deleted.on_to(PATH));
        }
        "tiers" => (form.get("id"), document(&form), Saving::update(form.revision())),
        _ => (form.get("name").trim(), ProjectDocument::default(), Saving::Create),
    };
    match namespace.save_project(person, name, &document, saving).await {
        Ok(_) => Ok(Done::Saved.on_to(PATH)),
        Err(error) => ProjectsPage::new(visit)?.refused(&form, error),
    }
}

fn document(form: &Params) -> ProjectDocument {
    let ticked = Vec::from_iter(Tier::ALL.into_iter().filter(|it| form.is("tiers", it.as_str())));
    ProjectDocument { tiers: Some(ticked).filter(|tiers| tiers.len() < Tier::ALL.len()) }
}

/// Every tier, with whether the project may use it.
fn tiers(project: &Project) -> [(Tier, bool); Tier::ALL.len()] {
    Tier::ALL.map(|tier| (tier, project.tiers.as_ref().is_none_or(|own| own.contains(&tier))))
}

impl ProjectsPage {
    fn new(visit: Visit) -> Result<Self> {
        visit.person.require_admin()?;
        let projects = Paged::new(visit.projects.clone(), &visit.query);
        let fields = [Field::text("name", "Name").required(true)].into_iter().collect();
        Ok(Self { visit, projects, fields })
    }
}

impl FormPage for ProjectsPage {
    fn fields(&mut self) -> &mut Fields {
        &mut self.fields
    }
}
