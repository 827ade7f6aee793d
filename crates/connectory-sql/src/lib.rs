//! PostgreSQL and MySQL as connectors.
