//! Turns a GraphQL schema into tools and requests.
