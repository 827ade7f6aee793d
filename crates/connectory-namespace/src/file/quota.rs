//! How much of the store a file may take, and the files of a user, of an app and of everyone.

use crate::store::Db;
use crate::{Caller, EndUserName, Error, Result};

const LARGEST_FILE: u64 = 128 << 20;
/// A user may fill this fraction of the namespace's quota, and an end user of their app's.
const USERS_IN_QUOTA: u64 = 4;
/// The end users of an app may together fill this fraction of the namespace's quota.
const APPS_IN_QUOTA: u64 = 2;
/// What every file counts for beside its size, which bounds their number too.
const ROW_BYTES: i64 = 64 << 10;

/// In bytes, as they apply to one user.
pub(super) struct Quotas {
    own: u64,
    app: Option<u64>,
    all: u64,
}

impl Quotas {
    pub(super) fn of(caller: &Caller, all: u64) -> Self {
        let app = caller.app().map(|_| all / APPS_IN_QUOTA);
        Self { own: app.unwrap_or(all) / USERS_IN_QUOTA, app, all }
    }

    pub(super) fn check_size(&self, size: u64) -> Result<()> {
        let largest = LARGEST_FILE.min(self.own);
        if size <= largest {
            return Ok(());
        }
        Err(Error::TooLarge(format!("It is over the limit of {} MiB for a file.", largest >> 20)))
    }

    /// `db` is in the transaction that has added to the user's files.
    pub(super) async fn check_use(&self, db: &mut Db, user: &str) -> Result<()> {
        let used = sqlx::query_as(
            "SELECT CAST(SUM(CASE WHEN user_name = $1 THEN size + $3 ELSE 0 END) AS BIGINT),
                    CAST(SUM(CASE WHEN substr(user_name, 1, length($2)) = $2
                                  THEN size + $3 ELSE 0 END) AS BIGINT),
                    CAST(SUM(size + $3) AS BIGINT) FROM files",
        );
        let of_app = EndUserName::parse(user).map(EndUserName::app_prefix).unwrap_or_default();
        let (own, app, all): (i64, i64, i64) =
            used.bind(user).bind(of_app).bind(ROW_BYTES).fetch_one(db).await?;
        let raise = "an admin can raise `--file-quota`";
        for (whose, used, quota, remedy) in [
            ("Your files", own, Some(self.own), "can be deleted sooner"),
            ("The app's files", app, self.app, raise),
            ("The server's files", all, Some(self.all), raise),
        ] {
            if let Some(quota) = quota.filter(|quota| used.unsigned_abs() > *quota) {
                return Err(Error::Conflict(format!(
                    "{whose} are at their quota of {} MiB. Each ends after an hour, and {remedy}.",
                    quota >> 20
                )));
            }
        }
        Ok(())
    }
}
