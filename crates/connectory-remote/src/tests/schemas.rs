use connectory_toolkit::{Action, ErrorCode};

use super::*;

fn action(name: &str, input_schema: Value) -> Arc<dyn Action> {
    server().action(
        &DiscoveredTool { name: name.into(), input_schema, ..DiscoveredTool::default() },
        false,
    )
}

fn shown(declared: Value) -> Value {
    action("find", declared).tool().input_schema.parse()
}

#[test]
fn references_are_inlined_and_cycles_cut() {
    let kids = json!({ "type": "array", "items": { "$ref": "#/$defs/Node" } });
    let schema = shown(json!({
        "$defs": { "Node": { "type": "object", "properties": { "kids": kids } } },
        "properties": { "root": { "$ref": "#/$defs/Node" }, "tags": { "type": "array" } },
    }));
    assert!(!schema.to_string().contains('$'), "{schema}");
    assert_eq!(schema["properties"]["root"]["properties"]["kids"]["items"]["type"], "object");
    assert_eq!(schema["properties"]["tags"], json!({ "type": "array", "items": {} }));
}

#[test]
fn a_choice_at_the_root_becomes_one_object() {
    let choice = |by: &str| {
        let properties = json!({ "by": { "enum": [by] }, by: { "type": "string" } });
        json!({ "type": "object", "properties": properties, "required": ["by", by] })
    };
    let expected = json!({
        "type": "object",
        "properties": {
            "by": { "anyOf": [{ "enum": ["id"] }, { "enum": ["name"] }] },
            "id": { "type": "string" },
            "name": { "type": "string" },
        },
        "required": ["by"],
        "additionalProperties": false,
    });
    assert_eq!(shown(json!({ "oneOf": [choice("id"), choice("name")] })), expected);
}

#[test]
fn the_root_is_closed_unless_the_server_takes_more() {
    for (declared, closed) in [
        (json!({ "properties": { "a": {} } }), true),
        (json!({ "type": "object", "properties": {} }), true),
        (json!({ "properties": { "a": {} }, "additionalProperties": true }), false),
        (json!({ "type": "object" }), false),
        (json!("rubbish"), false),
    ] {
        let schema = shown(declared);
        assert_eq!(schema["type"], "object");
        assert_eq!(schema["additionalProperties"] == false, closed, "{schema}");
    }
}

#[tokio::test]
async fn names_are_cleaned_for_the_agent_and_restored_for_the_server() {
    let marked = json!({ "type": "string", "x-mcp-header": "Page" });
    let declared = json!({
        "properties": { "page-id": marked, "page_id": {} },
        "required": ["page-id"],
        "additionalProperties": true,
    });
    let action = action("notes.find", declared);
    assert_eq!(action.tool().name, "notes_find");
    assert_eq!(action.tool().input_schema.parse()["required"], json!(["page_id_2"]));
    assert!(!action.tool().input_schema.parse().to_string().contains("x-mcp-header"));

    let script = Script::mcp(Revision::NEWEST, |sent| {
        assert_eq!(sent.body()["params"]["arguments"], json!({ "page-id": "a", "page_id": "b" }));
        assert_eq!(sent.headers()["mcp-param-page"], "a");
        answer(sent, &json!({ "content": [] }))
    });
    let alice = token("alice");
    let run = async |arguments: Value| {
        action.run(arguments.as_object().unwrap(), &script.upstream(&alice, Effect::Write)).await
    };
    assert_eq!(run(json!({ "page_id_2": "a", "page_id": "b" })).await, Ok(Reply::default()));
    let by_both = run(json!({ "page_id_2": "pinned", "page-id": "other" })).await;
    assert_eq!(by_both.unwrap_err().code, ErrorCode::InvalidArguments);
}
