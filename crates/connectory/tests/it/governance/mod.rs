//! Approvals, pins, replies, limits and the audit.
