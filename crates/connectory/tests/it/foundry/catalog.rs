//! The asset gallery and `apiOperations`.

use serde_json::{Value, json};

use super::{argument_names, assert_refused, start_with_desk};
use crate::start;

const GALLERY: &str = "/asset-gallery/v1.0/tools";
const OPERATIONS: &str =
    "/subscriptions/s/providers/Microsoft.Web/locations/eastus/managedApis/desk/apiOperations";

fn filter(field: &str, operator: &str, value: &str) -> Value {
    json!({"filters": [{"field": field, "operator": operator, "values": [value]}]})
}

#[tokio::test]
async fn the_gallery_pages_searches_and_filters() {
    let server = start().await;
    let names = async |search: Value| {
        let page = server.rest().post(GALLERY).json(&search).await.success().json();
        let rows = page["value"].as_array().unwrap().iter();
        json!([page["totalCount"], Vec::from_iter(rows.map(|row| &row["annotations"]["name"]))])
    };

    let page = json!({"freeTextSearch": "*", "skip": 1, "pageSize": 2});
    let all = server.cli(["catalog", "list"]).await.unwrap().as_array().unwrap().len();
    assert_eq!(names(page).await, json!([all, ["box", "confluence"]]));
    assert_eq!(names(json!({"skip": 99})).await, json!([all, []]));
    assert_eq!(names(json!({"freeTextSearch": "outlook"})).await[1][0], "outlook");
    let by_part = filter("annotations/name", "contains", "GIT");
    assert_eq!(names(by_part).await, json!([3, ["gitea", "github", "gitlab"]]));
    assert_eq!(names(filter("entityContainerId", "eq", "another")).await, json!([0, []]));

    for (search, cause) in [
        (filter("properties/rating", "eq", "5"), "properties/rating"),
        (filter("kind", "startswith", "V"), "startswith"),
        (json!({"order": []}), "`order`"),
        (json!({"pageSize": 5001}), "5000"),
    ] {
        assert_refused(&server.rest().post(GALLERY).json(&search).await, "BadRequest", cause);
    }
    assert_refused(&server.anonymous().post(GALLERY).await, "Unauthorized", "key");
    let agent = server.with_key(&server.create_key("admin", "agent").await);
    assert_refused(&agent.rest().post(GALLERY).await, "Forbidden", "agent key");
}

#[tokio::test]
async fn rows_say_how_to_authenticate_and_what_each_action_takes() {
    let (server, _service) = start_with_desk().await;
    let row = async |name| {
        let search = filter("annotations/name", "eq", name);
        server.rest().post(GALLERY).json(&search).await.json()["value"][0]["properties"].take()
    };
    for name in ["azure", "box", "gitea", "github", "linkedinv2", "outlook", "slack"] {
        let row = row(name).await;
        assert_eq!(row["x-ms-connection-parameters"]["token"]["type"], "oauthSetting", "{name}");
        let actions = row["actions"].as_array().unwrap();
        assert!(actions.iter().any(|action| action["parameters"][0]["name"].is_string()), "{name}");
    }

    let desk = row("desk").await;
    assert_eq!(desk["x-ms-connection-parameters"], json!({}));
    let filter = json!({
        "name": "$filter", "argument": "filter", "title": "Filter", "type": "string", "required": false,
    });
    assert_eq!(desk["actions"][0]["parameters"][1], filter);
    assert_eq!(desk["actions"][1]["parameters"][1]["name"], "item");
}

#[tokio::test]
async fn operations_mark_triggers_and_expand_their_inputs() {
    let (server, _service) = start_with_desk().await;
    let get = async |rest: &str| server.rest().get(&format!("{OPERATIONS}{rest}")).await;

    let listed = get("?api-version=2016-06-01").await.success().json();
    let marks = listed["value"].as_array().unwrap().iter().map(|it| {
        json!([it["name"], it["properties"]["isWebhook"], it["properties"]["isNotification"]])
    });
    let expected = json!([
        ["ListTickets", false, false],
        ["CreateTicket", false, false],
        ["OnTicket", true, false],
        ["OnChange", false, true],
    ]);
    assert_eq!(Value::from_iter(marks), expected);

    let create = get("/CreateTicket?$expand=properties/inputsDefinition").await.success().json();
    let inputs = &create["properties"]["inputsDefinition"];
    assert_eq!(argument_names(inputs), ["site", "item"]);
    assert_eq!(inputs["required"], json!(["site", "item"]));
    assert_eq!(argument_names(&inputs["properties"]["item"]), ["title", "queue", "priority"]);

    assert_refused(&get("/ListTicket").await, "NotFound", "Did you mean `ListTickets`");
    assert_refused(&get("?$expand=properties/responses").await, "BadRequest", "responses");
    assert_refused(&get("?$top=1").await, "BadRequest", "$top");
}
