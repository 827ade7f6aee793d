//! Administering users, projects and their members.
//!
//! These are the rows that a [`Principal`](super::Principal) is read from. Each change is one edit
//! that also ends whatever hung from the role that went, so that nothing is left to act for someone
//! who has gone. That makes removals slower, and keeps every check on a call's path simple.

mod member;
mod project;
mod recovery;
mod user;

pub use member::{Member, PresentRole};
pub use project::{DEFAULT_PROJECT, Project, ProjectDocument};
pub(crate) use project::{check_project, default_project, permitted_tiers, project_exists};
pub use recovery::{RecoveredAdmin, recover_admin};
pub(crate) use user::user_in_any_case;
pub use user::{FIRST_ADMIN, NewUser, User};
pub(super) use user::{check_an_admin_remains, check_user};
