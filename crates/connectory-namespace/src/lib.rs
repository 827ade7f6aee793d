//! Connectory's logic: catalog, connections, consent, approvals and the call pipeline.
