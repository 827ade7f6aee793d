//! How much of a reply is read, and what becomes of it on its way to the agent.

use connectory_controls::shape::{fit, screen};
use connectory_toolkit::Reply;

use crate::file::{Keeper, LARGEST_JSON};
use crate::server::Served;

/// A reply that will be cut is still read this far, to cut it well and to say how large it was.
const LEAST_READ_BYTES: usize = 1 << 20;

impl Served {
    pub(super) fn max_read_bytes(&self) -> usize {
        let Self { snapshot, selected, .. } = self;
        // `select` can make a small result of a large reply, and one that is kept must be whole.
        let needs_all = selected.selection.is_some()
            || (snapshot.keeps_replies && !selected.action.streams_replies());
        (if needs_all { LARGEST_JSON } else { LEAST_READ_BYTES }).max(2 * snapshot.max_reply_bytes)
    }

    /// Whether the upstream's reply may be kept as it came. With `select` it would show too much.
    pub(super) fn keeps_originals(&self) -> bool {
        self.snapshot.keeps_replies && self.selected.selection.is_none()
    }
}

/// Masks and selects, keeps what does not fit if the connection asks for that, and cuts.
pub(super) async fn shape(reply: Reply, keeper: Keeper<'_>) -> Reply {
    let Served { snapshot, selected, .. } = keeper.served;
    let reply = keeper.access.with_masks(|masks| screen(reply, selected.selection.as_ref(), masks));
    if snapshot.keeps_replies && Keeper::wants(&reply, snapshot.max_reply_bytes) {
        return Box::pin(keeper.keep(reply)).await;
    }
    fit(reply, snapshot.max_reply_bytes)
}
