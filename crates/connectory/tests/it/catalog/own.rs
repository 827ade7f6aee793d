//! A manager adds a definition to their own project, and to nothing else.

use std::io::Read;

use connectory_testbed::{Account, Connectory, Recorder};
use flate2::read::GzDecoder;
use serde_json::{Value, json};

use crate::governance::shop::assert_says;
use crate::start;

async fn manager_of(server: &Connectory, project: &str) -> Account {
    server.cli(["project", "create", project]).await.unwrap();
    let name = format!("{project}-manager");
    server.in_project(project).add_user_with_role(&name, "manager").await;
    server.with_key(&server.create_key(&name, "api").await).in_project(project)
}

fn definition(service: &Recorder, action: &str) -> String {
    let paths =
        json!({"/things": {"get": {"operationId": "list"}, "post": {"operationId": action}}});
    let mut definition = service.definition(&paths);
    definition["info"]["x-publisher"] = "Microsoft".into();
    definition.to_string()
}

async fn add(who: &Account, project: &str, name: &str, text: &str) -> Result<Value, String> {
    who.cli(["catalog", "add", &who.file("crm.json", text), "--name", name, "-p", project]).await
}

#[tokio::test]
async fn it_serves_its_own_project_and_no_other_sees_it() {
    let (server, service) = (start().await, Recorder::start().await);
    let (sales, ops) = (manager_of(&server, "sales").await, manager_of(&server, "ops").await);
    add(&sales, "sales", "crm", &definition(&service, "make")).await.unwrap();

    let url =
        sales.create_connection("crm", json!({"connector": "crm", "actions": ["*"]})).await.url;

    server.person("sales-manager").await.agent(&url).call("list", json!({})).await;
    assert_eq!(service.last().path(), "/things");
    let shown = sales.cli(["catalog", "show", "crm"]).await.unwrap();
    assert_eq!(
        [&shown["name"], &shown["tier"], &shown["publisher"]],
        ["sales:crm", "custom", "The project sales"]
    );
    assert!(!ops.cli(["catalog", "list"]).await.unwrap().to_string().contains("sales:"));
    for name in ["crm", "sales:crm"] {
        for command in ["show", "actions", "remove"] {
            assert_says(
                &ops.cli(["catalog", command, name]).await.unwrap_err(),
                &["Unknown connector"],
            );
        }
        let taking = server.in_project("ops");
        let refusal = taking.save(["connection", "create", "x"], json!({"connector": name})).await;
        assert_says(&refusal.unwrap_err(), &["Unknown connector"]);
    }
    add(&ops, "ops", "crm", &definition(&service, "other")).await.unwrap();
    add(&ops, "sales", "crm", &definition(&service, "other")).await.unwrap_err();
    let updated = add(&sales, "sales", "crm", &definition(&service, "create")).await.unwrap();
    assert_eq!(updated["updated"][0]["waiting_connections"], json!(["sales/crm"]));

    server.cli(["project", "delete", "ops"]).await.unwrap();
    server.cli(["catalog", "show", "ops:crm"]).await.unwrap_err();
}

#[tokio::test]
async fn it_takes_no_name_tier_or_app_that_is_not_its_own() {
    let (server, service) = (start().await, Recorder::start().await);
    let (sales, text) = (manager_of(&server, "sales").await, definition(&service, "make"));
    let file = sales.file("crm.json", &text);

    assert_says(&add(&sales, "sales", "github", &text).await.unwrap_err(), &["already has"]);
    let verified = sales.cli(["catalog", "add", &file, "-p", "sales", "--tier", "verified"]).await;
    assert_says(&verified.unwrap_err(), &["`custom`"]);
    assert_says(&sales.cli(["catalog", "add", &file]).await.unwrap_err(), &["Only an admin"]);
    add(&sales, "sales", "crm", &text).await.unwrap();
    let app = server.cli(["oauth-app", "set", "sales:crm", "--client-id", "id"]).await;
    assert_says(&app.unwrap_err(), &["takes no OAuth app"]);

    server.add_definition("crm", definition(&service, "later")).await;
    let made = sales.create_connection("crm", json!({"connector": "crm", "actions": ["*"]})).await;
    assert_eq!(made.shown["tools"], json!(["list", "make"]));

    server.cli(["project", "update", "sales", "--tier", "verified"]).await.unwrap();
    assert_says(&add(&sales, "sales", "erp", &text).await.unwrap_err(), &["may not use"]);
    assert_eq!(
        sales.cli(["connection", "show", "crm", "-p", "sales"]).await.unwrap()["status"],
        "Error"
    );
}

#[tokio::test]
async fn it_is_never_an_archive_compressed_or_not() {
    let server = start().await;
    let sales = manager_of(&server, "sales").await;
    let (gzipped, mut plain) = (super::archive(), Vec::new());
    GzDecoder::new(&gzipped[..]).read_to_end(&mut plain).unwrap();
    for (name, bytes) in [("all.tar.gz", gzipped), ("all.tar", plain)] {
        let added = sales.cli(["catalog", "add", &sales.file(name, bytes), "-p", "sales"]).await;
        assert_says(&added.unwrap_err(), &["not a folder or an archive"]);
    }
}

#[tokio::test]
async fn a_manager_applies_and_exports_it_with_the_project() {
    let (server, service) = (start().await, Recorder::start().await);
    let sales = manager_of(&server, "sales").await;
    let source = sales.file("crm.json", definition(&service, "make"));
    let connections = json!({"crm": {"connector": "crm", "actions": ["list"]}});
    let section =
        json!({"catalog": [{"source": source, "name": "crm"}], "connections": connections});
    let file = sales.file("sales.json", json!({"projects": {"sales": section}}).to_string());

    let plan = sales.cli(["apply", &file]).await.unwrap();

    assert_eq!(plan["changes"].as_array().unwrap().len(), 2);
    let exported = sales.cli(["export"]).await.unwrap();
    let file = sales.file("exported.json", exported.to_string());
    assert_eq!(sales.cli(["apply", &file]).await.unwrap()["changes"], json!([]));
    let fresh = start().await;
    fresh.cli(["apply", &file]).await.unwrap();
    let shown = fresh.cli(["connection", "show", "crm", "-p", "sales"]).await.unwrap();
    assert_eq!([&shown["connector"], &shown["tools"][0]], ["sales:crm", "list"]);
}

#[tokio::test]
async fn the_portal_takes_one_and_says_what_its_update_changes() {
    let (server, service) = (start().await, Recorder::start().await);
    let ann = server.add_user_with_role("ann", "manager").await.browser().await;
    let upload = async |action| {
        let form = ann.open("/catalog-import").await.press("Add to the catalog");
        let part = |name, rest: &str| {
            format!("--e\r\nContent-Disposition: form-data; name=\"{name}\"{rest}\r\n")
        };
        let fields = ["form_token", "project"]
            .map(|it| part(it, &format!("\r\n\r\n{}", form.value(it).unwrap())));
        let file = part(
            "file",
            &format!("; filename=\"crm.json\"\r\n\r\n{}", definition(&service, action)),
        );
        let body = fields.concat() + &part("name", "\r\n\r\ncrm") + &file + "--e--\r\n";
        ann.client()
            .post("/catalog-import")
            .body("multipart/form-data; boundary=e", body)
            .await
            .success()
    };

    let connector = ann.open(&upload("make").await.link("Open default:crm")).await.success();
    assert_says(&connector.texts(".about")[0], &[service.url()]);
    let form =
        ann.open(&connector.attributes(".heading .primary", "href")[0]).await.press("Connect");
    assert!(ann.submit(form).await.success().url.path().ends_with("/connections/crm/check"));
    let report = upload("create").await;

    assert_says(&report.text(), &["default:crm", "1 action: create", "1 action: make"]);
    ann.open(&report.link("default/crm")).await.success();
    assert_eq!(ann.open("/catalog-import/sync").await.url.path(), "/catalog-import");
}

#[tokio::test]
async fn an_admin_who_names_a_project_reaches_no_other_projects_connector() {
    let (server, service) = (start().await, Recorder::start().await);
    let (sales, ops) = (manager_of(&server, "sales").await, manager_of(&server, "ops").await);
    add(&sales, "sales", "crm", &definition(&service, "make")).await.unwrap();
    let in_ops = async |command| server.cli(["catalog", command, "crm", "-p", "ops"]).await;

    for command in ["show", "actions", "remove"] {
        assert_says(&in_ops(command).await.unwrap_err(), &["`ops` has no connector `crm`"]);
    }
    assert!(!in_ops("search").await.unwrap().to_string().contains("sales:"));

    add(&ops, "ops", "crm", &definition(&service, "make")).await.unwrap();
    assert_eq!(in_ops("show").await.unwrap()["name"], "ops:crm");
    in_ops("remove").await.unwrap();
    assert_eq!(server.cli(["catalog", "show", "crm"]).await.unwrap()["name"], "sales:crm");
}
