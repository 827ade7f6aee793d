//! Values as people type them on a command line.

use std::time::Duration;

use connectory_namespace::document;
use jiff::{Span, SpanRelativeTo, Timestamp};
use serde::de::DeserializeOwned;

/// Such as `90s`, `1h 30m` or `90d`.
pub(crate) fn duration(text: &str) -> Result<Duration, String> {
    let span =
        text.parse::<Span>().and_then(|it| it.to_duration(SpanRelativeTo::days_are_24_hours()));
    let duration = span.ok().and_then(|span| Duration::try_from(span).ok());
    duration
        .filter(|it| !it.is_zero())
        .ok_or_else(|| "give a time such as 90s, 12h or 30d".to_owned())
}

/// A time with its offset, a date in UTC, or how long ago.
pub(super) fn moment(text: &str) -> Result<Timestamp, String> {
    let date = || format!("{text}T00:00Z").parse().ok();
    let ago = || Timestamp::now().checked_sub(duration(text).ok()?).ok();
    let moment = text.parse().ok().or_else(date).or_else(ago);
    moment.ok_or_else(|| {
        "give 2027-01-31T09:00:00Z, 2027-01-31, or how long ago, such as 2h".to_owned()
    })
}

/// One of the words that a document would take here, in any letter case.
pub(super) fn word<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    document::parse(text.to_lowercase().replace('-', "_").into()).map_err(|error| error.to_string())
}

pub(super) fn pair(text: &str) -> Result<(String, String), String> {
    let pair = text.split_once('=').map(|(name, value)| (name.to_owned(), value.to_owned()));
    pair.ok_or_else(|| "write NAME=VALUE".to_owned())
}

/// Only the name is taken from an endpoint URL: the key must not follow it to another host.
pub(super) fn project(text: &str) -> Result<String, String> {
    if !text.contains("://") {
        return Ok(text.to_owned());
    }
    let name = text.split_once("/projects/").and_then(|(_, rest)| rest.split(['/', '?']).next());
    name.map(str::to_owned).ok_or_else(|| "a project's URL ends in /projects/NAME".to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_times_and_projects_as_people_write_them() {
        assert_eq!(duration("2d 1h"), Ok(Duration::from_secs(49 * 3600)));
        assert!(duration("0s").is_err() && duration("-1h").is_err() && duration("soon").is_err());
        assert_eq!(moment("2027-01-31"), moment("2027-01-31T01:00:00+01:00"));
        assert_eq!(project("https://example.com/api/projects/ops/").as_deref(), Ok("ops"));
    }
}
