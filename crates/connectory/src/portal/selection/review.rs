//! The fourth step: a review, and the one button that gives agents the tools.

use askama::Template;
use axum::response::{IntoResponse, Response};
use connectory_namespace::{ConnectorDetail, ConnectorVersion, Error, Result, Saving, ToolView};
use connectory_toolkit::Effect;

use super::draft::Draft;
use super::{Problem, list, start_again};
use crate::portal::differences::Conflict;
use crate::portal::fields::{Field, Fields, FormPage};
use crate::portal::page::{Page, PageResult};
use crate::portal::params::Params;
use crate::portal::typed::{read, write};
use crate::portal::visit::{Done, Visit};
use crate::portal::words;

#[derive(Template)]
#[template(path = "review.html")]
struct ReviewPage {
    visit: Visit,
    draft: Draft,
    connector: ConnectorDetail,
    /// New ones first, and of those the most dangerous, since a long list is cut.
    tools: Vec<ToolView>,
    destinations: Vec<String>,
    problem: Option<Problem>,
    /// What the service has to say of the actions. None of it stops a save.
    remarks: Vec<String>,
    conflict: Option<Conflict>,
    fields: Fields,
}

pub(super) async fn show(visit: Visit, draft: Draft) -> PageResult<Response> {
    Ok(Page(ReviewPage::load(visit, draft).await?).into_response())
}

pub(super) async fn leave(visit: Visit, mut draft: Draft, form: &Params) -> PageResult<Response> {
    match govern(&mut draft, form) {
        Ok(()) => list(visit, draft, Params::default(), "").await,
        Err(error) => ReviewPage::load(visit, draft).await?.refused(form, error),
    }
}

pub(super) async fn save(visit: Visit, mut draft: Draft, form: &Params) -> PageResult<Response> {
    let saving = async {
        govern(&mut draft, form)?;
        let (Visit { namespace, person, .. }, kept) = (&visit, ConnectorVersion::Kept);
        let saving = Saving::UpdateFrom(draft.revision);
        namespace.save_connection(person, visit.place(), draft.document(), saving, kept).await
    };
    match saving.await {
        Ok(_) if draft.is_first() => Ok(Done::Added.on_to(&visit.connection_path(""))),
        Ok(_) => Ok(Done::Saved.on_to(&visit.connection_path(""))),
        Err(stale @ Error::Stale(_)) => {
            let rebased = draft.rebased(&visit).await?;
            let conflict = Some(Conflict::new(&stale, draft.saved.differences(&rebased.saved)));
            Ok(Conflict::answer(ReviewPage { conflict, ..ReviewPage::load(visit, rebased).await? }))
        }
        Err(error) => {
            let Some(draft) = Draft::open(&visit, form.get("draft")).await? else {
                return start_again(visit, form).await;
            };
            ReviewPage::load(visit, draft).await?.refused(form, error)
        }
    }
}

fn govern(draft: &mut Draft, form: &Params) -> Result<()> {
    let pins = form.assignments("pin")?.into_iter();
    let pins = pins.map(|(name, value)| (name.to_owned(), read(value))).collect();
    draft.govern(form.word("require_approval")?.unwrap_or_default(), pins);
    Ok(())
}

impl ReviewPage {
    async fn load(visit: Visit, mut draft: Draft) -> Result<Self> {
        let document = draft.document();
        let connector = visit.namespace.connector(&visit.person, &document.connector).await?;
        let preview = draft.preview(&visit).await;
        let mut remarks = Vec::new();
        if let Ok(server) = &preview {
            let checked = visit.namespace.check_actions(&visit.person, server).await;
            remarks = checked.unwrap_or_else(|error| vec![error.to_string()]);
        }
        let (mut tools, destinations, problem) = match preview {
            Ok(server) => (server.tools(), server.destinations(), None),
            Err(error) => (Vec::new(), Vec::new(), Some(Problem::of(error)?)),
        };
        tools.sort_by_key(|tool| (!draft.is_new(&tool.action), std::cmp::Reverse(tool.effect)));
        let pins = document.pin.iter().map(|(name, value)| format!("{name} = {}", write(value)));
        let fields = [
            Field::approval("require_approval", None, Some(document.require_approval))
                .help("An action's own rule comes first."),
            Field::lines("pin", "Pins for every action")
                .value(Some(Vec::from_iter(pins).join("\n")))
                .placeholder("owner = acme")
                .help("One a line. The value is fixed, and agents never see the argument."),
        ];
        let fields = fields.into_iter().collect();
        Ok(Self {
            visit,
            draft,
            connector,
            tools,
            destinations,
            problem,
            remarks,
            conflict: None,
            fields,
        })
    }

    /// Such as "4 reads, 1 write".
    fn effects(&self) -> String {
        let nouns = [
            (Effect::Read, "read"),
            (Effect::Write, "write"),
            (Effect::Destructive, "destructive action"),
        ];
        let counted = nouns.into_iter().filter_map(|(effect, noun)| {
            let count = self.tools.iter().filter(|tool| tool.effect == effect).count();
            (count > 0).then(|| words::count(count, noun))
        });
        Vec::from_iter(counted).join(", ")
    }

    fn removed(&self) -> String {
        connectory_toolkit::abridged(
            &Vec::from_iter(self.draft.removed().map(String::as_str)).join(", "),
            2000,
        )
    }
}

impl FormPage for ReviewPage {
    fn fields(&mut self) -> &mut Fields {
        &mut self.fields
    }
}
