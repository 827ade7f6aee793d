//! Replicas, outages, keys and backups.
