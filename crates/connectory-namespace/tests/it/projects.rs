//! What goes with a project.

use connectory_namespace::{Import, ImportOptions, ProjectDocument, Saving};
use serde_json::json;

use crate::harness::Harness;

#[tokio::test]
async fn a_deleted_project_leaves_none_of_its_definitions_or_counts_in_the_store() {
    let namespace = Harness::open().await;
    let (admin, before) = (&namespace.admin, namespace.rows_in("definitions").await);
    namespace
        .save_project(admin, "sales", &ProjectDocument::default(), Saving::Create)
        .await
        .unwrap();
    let paths = json!({"/things": {"get": {"operationId": "list"}}});
    let definition = json!({"openapi": "3.0.0", "info": {"title": "CRM"}, "paths": paths});
    let file = Import::File { name: "crm.json".into(), bytes: definition.to_string().into() };
    let options = ImportOptions { project: Some("sales".into()), ..ImportOptions::default() };
    namespace.import(admin, file, &options, drop).await.unwrap();
    assert_eq!(namespace.rows_in("definitions").await, before + 1);
    let hours = "INSERT INTO audit_hours (project, hour, calls, errors, micros, longest_micros)
                 VALUES ('sales', 1, 1, 0, 1, 1), ('default', 1, 1, 0, 1, 1)";
    namespace.sql(hours).await;

    namespace.delete_project(admin, "sales").await.unwrap();

    assert_eq!(namespace.rows_in("definitions").await, before);
    assert_eq!(namespace.rows_in("audit_hours").await, 1);
}
