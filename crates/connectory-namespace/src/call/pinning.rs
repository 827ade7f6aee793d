//! A call's arguments before and after pins.

use connectory_toolkit::Arguments;
use serde_json::Value;

use crate::connection::GovernedAction;

pub(super) struct CallArguments {
    pinned: Value,
    /// Only where they may differ, since a copy of an upload is large.
    sent: Option<Value>,
}

impl CallArguments {
    /// Unless the call `may_be_recorded`, what the agent sent is not kept.
    pub(super) fn new(selected: &GovernedAction, sent: Value, may_be_recorded: bool) -> Self {
        let copy = (may_be_recorded && selected.adds_to_arguments).then(|| sent.clone());
        Self { pinned: selected.pinned(sent).into(), sent: copy }
    }

    pub(super) fn pinned(&self) -> &Arguments {
        self.pinned.as_object().expect("it was made from an object")
    }

    pub(super) fn pinned_mut(&mut self) -> &mut Arguments {
        self.pinned.as_object_mut().expect("it was made from an object")
    }

    pub(super) fn sent(&self) -> &Value {
        self.sent.as_ref().unwrap_or(&self.pinned)
    }
}
