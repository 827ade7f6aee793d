//! The five actions. A user sees only their own notes.

use std::collections::BTreeMap;

use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use axum::routing::get;
use axum::{Json, Router};
use serde::{Deserialize, Serialize};

use crate::caller::Caller;
use crate::service::Service;

type Refusal = (StatusCode, &'static str);

const NO_SUCH_NOTE: Refusal = (StatusCode::NOT_FOUND, "You have no note with this id.");

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Note {
    pub id: u64,
    pub owner: String,
    pub title: String,
    pub text: String,
}

#[derive(Default)]
pub(crate) struct Notes {
    by_id: BTreeMap<u64, Note>,
    last_id: u64,
}

impl Notes {
    pub(crate) fn add(&mut self, owner: String, title: String, text: String) -> Note {
        self.last_id += 1;
        let note = Note { id: self.last_id, owner, title, text };
        self.by_id.insert(note.id, note.clone());
        note
    }

    pub(crate) fn of(&self, user: &str) -> impl Iterator<Item = &Note> {
        self.by_id.values().filter(move |note| note.owner == user)
    }

    fn find(&self, user: &str, id: u64) -> Result<&Note, Refusal> {
        self.by_id.get(&id).filter(|note| note.owner == user).ok_or(NO_SUCH_NOTE)
    }
}

pub(crate) fn routes() -> Router<Service> {
    Router::new()
        .route("/me", get(who_am_i))
        .route("/notes", get(list_notes).post(create_note))
        .route("/notes/{id}", get(get_note).delete(delete_note))
}

async fn who_am_i(caller: Caller) -> Json<Caller> {
    Json(caller)
}

#[derive(Deserialize)]
struct Filter {
    #[serde(default)]
    q: String,
    limit: Option<usize>,
}

async fn list_notes(
    caller: Caller,
    State(service): State<Service>,
    Query(filter): Query<Filter>,
) -> Json<Vec<Note>> {
    let state = service.lock();
    let matching = state.notes.of(&caller.user).filter(|note| note.title.contains(&filter.q));
    Json(matching.take(filter.limit.unwrap_or(usize::MAX)).cloned().collect())
}

async fn get_note(
    caller: Caller,
    State(service): State<Service>,
    Path(id): Path<u64>,
) -> Result<Json<Note>, Refusal> {
    service.lock().notes.find(&caller.user, id).cloned().map(Json)
}

#[derive(Deserialize)]
struct Draft {
    title: String,
    #[serde(default)]
    text: String,
}

async fn create_note(
    caller: Caller,
    State(service): State<Service>,
    Json(draft): Json<Draft>,
) -> (StatusCode, Json<Note>) {
    (StatusCode::CREATED, Json(service.lock().notes.add(caller.user, draft.title, draft.text)))
}

async fn delete_note(
    caller: Caller,
    State(service): State<Service>,
    Path(id): Path<u64>,
) -> Result<StatusCode, Refusal> {
    let notes = &mut service.lock().notes;
    notes.find(&caller.user, id)?;
    notes.by_id.remove(&id);
    Ok(StatusCode::NO_CONTENT)
}
