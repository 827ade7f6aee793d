//! Finding a connector, and which ones a project may use.

use connectory_testbed::Recorder;
use serde_json::json;

use super::{archive, names};
use crate::connections::assert_refused;
use crate::start;

#[tokio::test]
async fn search_forgives_a_typo_and_filters_by_tier_and_auth_kind() {
    let server = start().await;
    server.cli(["catalog", "add", &server.file("all.tar.gz", archive())]).await.unwrap();
    for (command, expected) in [
        ("search wether", &["meteopro"][..]),
        ("search parcel tracking --tier independent", &["parcels"]),
        ("search weather --auth oauth2", &[]),
        ("list --tier verified --auth api_key", &["meteopro"]),
    ] {
        let found = server.command(["catalog"]).args(command.split(' ')).json().await.unwrap();
        assert_eq!(names(&found), expected, "{command}");
    }
    let shown = server.cli(["catalog", "show", "parcels"]).await.unwrap();
    assert!(shown["data_notice"].as_str().unwrap().contains("community author"));
}

#[tokio::test]
async fn a_project_uses_only_its_tiers() {
    let server = start().await;
    server.cli(["catalog", "add", &server.file("all.tar.gz", archive())]).await.unwrap();
    server.cli(["project", "create", "strict", "--tier", "verified"]).await.unwrap();
    let strict = server.in_project("strict");
    let parcels = json!({"connector": "parcels"});
    server.create_connection("parcels", parcels.clone()).await;
    let refused = strict.save(["connection", "create", "parcels"], parcels).await;
    assert_refused(refused, &["may not use connectors of the tier `independent`"]);

    let service = Recorder::start().await;
    let document =
        json!({"connector": "meteopro", "base_url": service.url(), "actions": ["GetForecast"]});
    let weather = strict.create_connection("weather", document).await;
    let agent = strict.add_user("alice").await.agent(&weather.url);
    assert_eq!(agent.call("GetForecast", json!({})).await.error_code(), "consent_required");
    server.cli(["project", "update", "strict", "--tier", "first_party"]).await.unwrap();
    assert_eq!(agent.call("GetForecast", json!({})).await.error_code(), "forbidden");
}
