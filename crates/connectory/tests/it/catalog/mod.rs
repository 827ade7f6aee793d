//! Import, sync, tiers and search.

mod built_in;
mod import;
mod overlays;
mod own;
mod power_platform;
mod tiers;

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::{Value, json};

/// A definition with one GET for each of the operation ids.
fn definition(title: &str, operations: &[&str]) -> Value {
    let path = |id: &&str| (format!("/{id}"), json!({"get": {"operationId": id}}));
    json!({
        "swagger": "2.0",
        "info": {"title": title, "version": "1"},
        "host": "api.shop.example",
        "paths": operations.iter().map(path).collect::<Value>(),
    })
}

/// A repository as the public one is laid out, with one broken connector.
fn repository() -> [(&'static str, String); 4] {
    let key = json!({"properties": {"publisher": "Weather Inc", "connectionParameters": {"api_key": {"type": "securestring"}}}});
    let mut weather = definition("Weather Forecasts", &["GetForecast"]);
    weather["securityDefinitions"] =
        json!({"key": {"type": "apiKey", "in": "query", "name": "key"}});
    [
        ("certified-connectors/Météo Pro/apiDefinition.swagger.json", weather.to_string()),
        ("certified-connectors/Météo Pro/apiProperties.json", key.to_string()),
        (
            "independent-publisher-connectors/Parcels/apiDefinition.swagger.JSON",
            definition("Parcel Tracking", &["Track"]).to_string(),
        ),
        ("custom-connectors/Broken/apiDefinition.swagger.json", "{\n  \"swagger\": ?\n}".into()),
    ]
}

fn archive() -> Vec<u8> {
    archive_of(repository())
}

fn archive_of<'a>(files: impl IntoIterator<Item = (&'a str, String)>) -> Vec<u8> {
    let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
    for (path, text) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(text.len() as u64);
        archive.append_data(&mut header, format!("top/{path}"), text.as_bytes()).unwrap();
    }
    archive.into_inner().unwrap().finish().unwrap()
}

fn names(list: &Value) -> Vec<&str> {
    list.as_array().unwrap().iter().map(|item| item["name"].as_str().unwrap()).collect()
}
