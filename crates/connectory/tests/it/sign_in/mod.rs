//! OAuth for clients, and company sign-in.
