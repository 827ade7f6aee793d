//! The stretch of time that a read covers. One that is too wide is refused, never narrowed.

use connectory_toolkit::ToolError;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::arguments::{Given, invalid, missing, text};

const HOURS: &str = "timespanHours";
const END: &str = "endTime";

/// What one tool allows.
pub(crate) struct WindowLimits {
    /// `None` makes `timespanHours` required.
    pub(crate) default_hours: Option<u32>,
    pub(crate) most_hours: u32,
}

/// In whole seconds.
#[derive(Clone, Copy)]
pub(crate) struct Window {
    pub(crate) start: Timestamp,
    pub(crate) end: Timestamp,
}

impl WindowLimits {
    pub(crate) fn hours_schema(&self) -> Value {
        let most = self.most_hours;
        let default = self.default_hours.map(|hours| format!(" Default: {hours}."));
        let description = format!(
            "How many hours back to look, at most {most} ({} days).{}",
            most / 24,
            default.unwrap_or_default(),
        );
        json!({"type": "number", "minimum": 0, "maximum": most, "description": description})
    }

    pub(crate) fn end_schema() -> Value {
        text("When the window ends, such as 2026-01-31T08:00:00Z. Default: now.")
    }

    pub(crate) fn window(&self, given: Given<'_>) -> Result<Window, ToolError> {
        let hours = given.optional(HOURS)?.or(self.default_hours.map(f64::from));
        let hours: f64 = hours.ok_or_else(|| missing(HOURS))?;
        let most = self.most_hours;
        let limit = format!("the limit of {most} hours ({} days)", most / 24);
        if hours > f64::from(most) {
            return Err(invalid(HOURS, format_args!("{hours} is over {limit}")));
        }
        let seconds = (hours * 3600.0).round() as i64;
        if seconds < 60 {
            return Err(invalid(HOURS, "the window must be at least a minute long"));
        }
        let now = Timestamp::now().as_second();
        let end = given.optional::<Timestamp>(END)?.map_or(now, Timestamp::as_second);
        if now - (end - seconds) > i64::from(most) * 3600 {
            return Err(invalid(END, format_args!("the window starts further back than {limit}")));
        }
        let at = |second| Timestamp::from_second(second).map_err(|error| invalid(END, error));
        Ok(Window { start: at(end - seconds)?, end: at(end)? })
    }
}

impl Window {
    pub(crate) fn length(self) -> SignedDuration {
        self.end.duration_since(self.start)
    }

    pub(crate) fn hours(self) -> Value {
        match self.length().as_secs() {
            seconds if seconds % 3600 == 0 => json!(seconds / 3600),
            seconds => json!(seconds as f64 / 3600.0),
        }
    }

    pub(crate) fn to_json(self) -> Value {
        json!({"start": self.start, "end": self.end, HOURS: self.hours()})
    }
}
