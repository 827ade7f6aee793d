//! How many calls and clients fit in a replica's memory and open files.

use super::CALL_BYTES;

/// For the database, the log and name lookups.
const SPARE_FILES: usize = 128;

/// What one replica may take on at once.
#[derive(Clone, Copy, Debug)]
pub struct Capacity {
    pub bytes: usize,
    /// The process's limit on open files.
    pub files: usize,
}

impl Default for Capacity {
    fn default() -> Self {
        Self { bytes: 256 << 20, files: usize::MAX }
    }
}

impl Capacity {
    /// Each has a client's socket and an upstream's, and leaves room for one that is idle.
    pub(super) fn calls(self) -> usize {
        (self.bytes / CALL_BYTES).min(self.sockets() / 3).max(1)
    }

    /// More than there can be calls, so that some are always idle and can make way.
    pub fn clients(self) -> usize {
        (self.bytes / CALL_BYTES * 5 / 4).min(self.sockets() / 2).max(2)
    }

    fn sockets(self) -> usize {
        self.files.saturating_sub(SPARE_FILES).max(self.files / 2)
    }
}
