//! Starting the server, the demo and the REST API.
