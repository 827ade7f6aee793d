//! Administering users, projects and their members.
//!
//! These are the rows that a [`Principal`](super::Principal) is read from. Each change is one edit
//! that also ends whatever hung from the role that went, so that nothing is left to act for someone
//! who has gone. That makes removals slower, and keeps every check on a call's path simple.

mod project;
mod user;

pub use project::{DEFAULT_PROJECT, Member, Project, ProjectDocument};
pub(crate) use project::{check_project, default_project, permitted_tiers, project_exists};
pub(super) use user::check_user;
pub use user::{FIRST_ADMIN, NewUser, User};
