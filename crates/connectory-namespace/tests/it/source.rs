//! Finding connectors in documents, archives and folders.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::Path;

use connectory_namespace::source::{self, Found, SourceError, Tier};
use connectory_toolkit::Action;
use connectory_toolkit::ActionOptions;
use flate2::{Compression, write::GzEncoder};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

type Files = Vec<(String, Vec<u8>)>;

const PNG: &[u8] = b"\x89PNG\r\n\x1a\npixels";

fn swagger(title: &str) -> Value {
    json!({
        "swagger": "2.0",
        "info": {"title": title, "version": "1"},
        "host": "api.acme.dev",
        "paths": {"/things": {"get": {"operationId": "ListThings", "responses": {}}}},
    })
}

fn file(path: &str, content: impl std::fmt::Display) -> Files {
    vec![(path.to_owned(), format!("{content}").into_bytes())]
}

fn connector_with(folder: &str, definition: &Value, properties: &Value) -> Files {
    let definition = file(&format!("{folder}/apiDefinition.swagger.json"), definition);
    let properties = json!({"properties": properties});
    [definition, file(&format!("{folder}/apiProperties.json"), properties)].concat()
}

fn connector(folder: &str) -> Files {
    connector_with(folder, &swagger("Acme"), &json!({"publisher": "Acme"}))
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// Written directly, since the tar library refuses to make some of the headers that exist.
fn header(path: &str, kind: tar::EntryType, size: u64) -> tar::Header {
    let mut header = tar::Header::new_gnu();
    header.as_old_mut().name[..path.len()].copy_from_slice(path.as_bytes());
    header.set_entry_type(kind);
    header.set_size(size);
    header.set_cksum();
    header
}

fn tar(files: &Files) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for (path, bytes) in files {
        let mut header = header("", tar::EntryType::Regular, bytes.len() as u64);
        archive.append_data(&mut header, path, &bytes[..]).unwrap();
    }
    archive.into_inner().unwrap()
}

fn find(name: &str, bytes: impl Into<Vec<u8>>) -> Result<Vec<Found>, SourceError> {
    source::find(name, bytes.into().into(), &Default::default())
}

fn find_in(files: &[Files]) -> Vec<Found> {
    find("tree.tar.gz", gzip(&tar(&files.concat()))).unwrap()
}

fn find_at(path: &Path) -> Vec<Found> {
    let (name, bytes) = source::pack(path).unwrap();
    find(&name, bytes).unwrap()
}

fn write(root: &Path, files: &[Files]) {
    for (path, bytes) in files.concat() {
        fs::create_dir_all(root.join(&path).parent().unwrap()).unwrap();
        fs::write(root.join(path), bytes).unwrap();
    }
}

fn names(found: &[Found]) -> Vec<&str> {
    found.iter().map(|found| found.name.as_str()).collect()
}

fn only(mut found: Vec<Found>) -> Found {
    assert_eq!(found.len(), 1, "{:?}", names(&found));
    found.remove(0)
}

fn failure(found: Found) -> String {
    found.read().err().expect("a failure").to_string()
}

fn runnable(found: Found) -> Vec<bool> {
    found.read().unwrap().connector.actions().iter().map(|action| action.runnable).collect()
}

#[test]
fn a_document_is_named_for_its_title_or_else_its_file() {
    for (file_name, title, name) in [
        ("openapi.json", "Café Orders (v2)", "cafe-orders-v2"),
        ("Pet Store.swagger.JSON", " - ", "pet-store"),
        ("openapi.json", "Slack", "slack-custom"),
        ("openapi.json", "MCP", "mcp-custom"),
    ] {
        let found = only(find(file_name, swagger(title).to_string()).unwrap());
        assert_eq!(found.name, name);
        assert_eq!(found.read().unwrap().tier, Tier::Custom);
    }
}

#[test]
fn the_content_tells_the_format() {
    let document = swagger("Acme").to_string().into_bytes();
    let archive = tar(&connector("Acme"));
    for bytes in [gzip(&document), document, gzip(&archive), archive] {
        assert_eq!(runnable(only(find("download", bytes).unwrap())), [true]);
    }
}

#[test]
fn a_source_without_a_connector_says_what_it_is() {
    let error = |name, bytes: &[u8]| find(name, bytes).unwrap_err().to_string();
    assert_eq!(
        error("a.json", b"{}"),
        "a.json holds no OpenAPI or Swagger definition, and no GraphQL schema."
    );
    assert!(error("a.tgz", &gzip(&tar(&Files::new()))).contains("holds no OpenAPI"));
    assert!(error("a.zip", b"PK\x03\x04").contains("is a ZIP archive"));
    assert!(error("a.json", b"{\n  \"a\": ]").starts_with("a.json, line 2, column "));
    assert!(!error("a\x1b[2J.json", b"{}").contains('\x1b'));
}

#[test]
fn a_damaged_archive_is_refused_whole() {
    let whole = gzip(&tar(&connector("Acme")));
    let mut wrong_checksum = whole.clone();
    wrong_checksum[whole.len() - 8] ^= 1;
    for bytes in [whole[..whole.len() / 2].to_vec(), wrong_checksum] {
        assert!(matches!(find("a.tar.gz", bytes), Err(SourceError::Unreadable { .. })));
    }
}

#[test]
fn an_archive_over_a_limit_is_refused_before_it_is_inflated() {
    let huge = header("video.mp4", tar::EntryType::Regular, 5 << 30);
    let error = find("a.tar.gz", gzip(huge.as_bytes())).unwrap_err();
    assert_eq!(error.to_string(), "a.tar.gz is over the limit of 4096 MiB when unpacked.");

    let long_name = header("@LongLink", tar::EntryType::GNULongName, 5 << 30);
    let error = find("a.tar", [long_name.as_bytes(), &vec![b'a'; 4 << 20][..]].concat());
    assert!(error.unwrap_err().to_string().contains("over the limit of 1 MiB"));

    let error = find("a.tar", tar(&file(&"deep/".repeat(1000), ""))).unwrap_err();
    assert!(error.to_string().contains("4096 bytes for a path"), "{error}");
}

#[test]
fn an_oversized_definition_fails_alone() {
    let mut huge = swagger("Huge").to_string().into_bytes();
    huge.resize(connectory_document::MAX_BYTES + 1, b' ');
    let files = [vec![("huge.json".to_owned(), huge)], file("small.json", swagger("Small"))];
    let [huge, small] = find("a.tar", tar(&files.concat())).unwrap().try_into().unwrap();
    assert_eq!(failure(huge), "huge.json is over the limit of 64 MiB for one document.");
    assert_eq!(runnable(small), [true]);
}

#[test]
fn links_and_paths_above_an_archive_are_not_part_of_it() {
    let text = swagger("Outside").to_string();
    let mut archive = tar::Builder::new(Vec::new());
    let above = header("../openapi.json", tar::EntryType::Regular, text.len() as u64);
    archive.append(&above, text.as_bytes()).unwrap();
    let mut link = header("", tar::EntryType::Symlink, 0);
    archive.append_link(&mut link, "swagger.json", "../openapi.json").unwrap();
    let found = find("a.tar", archive.into_inner().unwrap());
    assert!(matches!(found, Err(SourceError::NoDefinition(_))));
}

#[test]
fn a_repository_gives_its_connectors_and_nothing_else() {
    let found = find_in(&[
        connector("repo/certified-connectors/Brønnøy Sund (EU)"),
        file("repo/certified-connectors/Brønnøy Sund (EU)/samples/old.json", swagger("Old")),
        file("repo/custom-connectors/Loud/APIDEFINITION.SWAGGER.JSON", swagger("Quiet")),
        file("repo/custom-connectors/Vendor/Search/Search-v2.swagger.json", swagger("Other")),
        file("repo/custom-connectors/Vendor/Search/apiproperties.json", r#"{"properties": {}}"#),
        connector("repo/templates/certified-connectors/Sample"),
        connector("__MACOSX/repo/custom-connectors/Loud"),
        file(
            "repo/schemas/apiDefinition.swagger.schema.json",
            r#"{"properties": {"swagger": {}}}"#,
        ),
        file("repo/.github/openapi.yaml", "{"),
    ]);
    assert_eq!(names(&found), ["bronnoysundeu", "loud", "search"]);
    assert_eq!(found[0].place, "repo/certified-connectors/Brønnøy Sund (EU)");
}

#[test]
fn a_tree_of_plain_documents_ignores_unrelated_files() {
    let utf16 = format!("\u{feff}{}", swagger("Wide"));
    let found = find_in(&[
        file("a/billing.YML", "openapi: '3.0.3'\r\ninfo: {title: Billing}\r\npaths: {/a: {}}\r\n"),
        vec![("a/wide.json".into(), utf16.encode_utf16().flat_map(u16::to_le_bytes).collect())],
        file("a/cut.json", r#"{"openapi": "3.1.0", "info": {"#),
        file("package.json", r#"{"dependencies": {"swagger": "2.1.0"}}"#),
        file("chart/deployment.yaml", "{{- if .Values }}: ["),
    ]);
    assert_eq!(names(&found), ["billing", "cut", "wide"]);
}

#[test]
fn a_broken_connector_fails_alone_and_says_where() {
    let found = find_in(&[
        connector("A"),
        file("A/apiProperties.json", "{\n  \"a\": 1\n  \"b\": 2}"),
        connector("B"),
        file("C/apiProperties.json", "{}"),
    ]);
    let [broken, sound, incomplete] = found.try_into().unwrap();
    assert!(failure(broken).starts_with("A/apiProperties.json, line "));
    assert_eq!(runnable(sound), [true]);
    assert_eq!(
        failure(incomplete),
        "C holds no OpenAPI or Swagger definition, and no GraphQL schema."
    );
}

#[test]
fn a_connector_has_its_script_and_a_small_icon() {
    assert_eq!(runnable(only(find_in(&[connector("A"), file("A/Script.CSX", "")]))), [false]);

    let icon = |bytes: &[u8]| {
        let files = [connector("A"), vec![("A/Icon.png".into(), bytes.to_vec())]];
        only(find_in(&files)).read().unwrap().icon
    };
    assert_eq!(icon(PNG).unwrap(), PNG);
    assert_eq!(icon(b"<svg/>"), None);
    assert_eq!(icon(&[PNG, &vec![0; 200_000]].concat()), None);
}

#[test]
fn the_tier_comes_from_the_folder_and_then_the_publisher() {
    for (folder, publisher, owner, privacy, tier) in [
        ("certified-connectors", "Microsoft", "Microsoft", "microsoft.com", Tier::FirstParty),
        ("certified-connectors", "Microsoft", "Acme", "acme.dev", Tier::FirstPartyExternal),
        ("certified-connectors", "Microsoft", "Microsoft", "acme.dev", Tier::FirstPartyExternal),
        ("Certified-Connectors", "Acme", "Acme", "acme.dev", Tier::Verified),
        ("independent-publisher-connectors", "A", "Microsoft", "microsoft.com", Tier::Independent),
        ("custom-connectors", "Microsoft", "Microsoft", "microsoft.com", Tier::Custom),
        ("mine", "Microsoft", "Microsoft", "microsoft.com", Tier::Custom),
    ] {
        let mut definition = swagger("Acme");
        definition["x-ms-connector-metadata"] =
            json!([{"propertyName": "Privacy policy", "propertyValue": privacy}]);
        let properties = json!({"publisher": publisher, "stackOwner": owner});
        let files = connector_with(&format!("{folder}/Acme"), &definition, &properties);
        assert_eq!(only(find_in(&[files])).read().unwrap().tier, tier, "{folder} {owner}");
    }
}

#[test]
fn a_tier_is_read_as_people_type_it() {
    for tier in Tier::ALL {
        assert_eq!(tier.to_string().to_uppercase().replace('_', "-").parse(), Ok(tier));
        assert_eq!(json!(tier), tier.as_str());
    }
    assert_eq!("Certified".parse(), Ok(Tier::Verified));
    let error = "indepndent".parse::<Tier>().unwrap_err().to_string();
    assert!(error.contains("Did you mean `independent`?"), "{error}");
}

#[test]
fn the_most_trusted_claimant_keeps_a_name_and_none_takes_a_reserved_one() {
    let found = find_in(&[
        connector("custom-connectors/Snow"),
        connector("certified-connectors/snow"),
        connector("certified-connectors/S now"),
        connector("certified-connectors/Snow!"),
        connector("certified-connectors/GitHub"),
        connector("independent-publisher-connectors/Azure"),
    ]);
    let places: Vec<_> = found.iter().map(|found| (&*found.name, &*found.place)).collect();
    let expected = [
        ("azure-independent", "independent-publisher-connectors/Azure"),
        ("github-verified", "certified-connectors/GitHub"),
        ("snow", "certified-connectors/S now"),
        ("snow-custom", "custom-connectors/Snow"),
        ("snow-verified", "certified-connectors/Snow!"),
        ("snow-verified-2", "certified-connectors/snow"),
    ];
    assert_eq!(places, expected);
}

#[test]
fn a_typed_name_must_be_plain() {
    assert!(source::check_name("my-api_2").is_ok());
    for name in ["", "My", "a b", "-a", "a/b", "é", &"a".repeat(65)] {
        assert!(source::check_name(name).is_err(), "{name}");
    }
    assert!(source::is_reserved("box") && !source::is_reserved("boxes"));
}

#[test]
fn references_reach_the_files_of_the_source_and_no_others() {
    let root = "
openapi: 3.0.3
info: {title: Pets}
servers: [{url: 'https://api.acme.dev'}]
paths:
  /pets: {$ref: paths/pets.yaml}
  /above: {get: {operationId: above, parameters: [{$ref: '../../shared.yaml#/limit'}]}}
  /remote: {get: {operationId: remote, parameters: [{$ref: 'https://acme.invalid/shared.yaml#/limit'}]}}
components: {schemas: {Age: {type: integer}}}";
    let pets = "
post:
  operationId: addPet
  requestBody: {content: {application/json: {schema: {$ref: '../my%20types.yaml#/Pet'}}}}";
    let types = "
Pet: {type: object, properties: {name: {$ref: '#/Name'}, age: {$ref: 'api.yaml#/components/schemas/Age'}}}
Name: {type: string}";
    let found = only(find_in(&[
        file("api/api.yaml", root),
        file("api/paths/pets.yaml", pets),
        file("api/my types.yaml", types),
        file("shared.yaml", "limit: {name: limit, in: query, schema: {type: integer}}"),
    ]));
    let definition = crate::openapi(&found.read().unwrap()).unwrap();
    let runnable: Vec<_> = definition.actions().iter().map(|action| action.runnable).collect();
    assert_eq!(runnable, [true, false, false]);

    let bound = definition.bind(&crate::binding(&definition.auth()[0], None)).unwrap();
    let action = bound.compile("addPet", &ActionOptions::default()).unwrap();
    let schema = &action.tool().input_schema.parse();
    let fields = json!({"name": {"type": "string"}, "age": {"type": "integer"}});
    assert_eq!(schema["properties"]["body"]["properties"], fields);
}

#[test]
fn a_request_cannot_do_without_a_file_that_it_refers_to() {
    let pet = json!({"properties": {"pet": {"$ref": "./pet.yaml"}}});
    let mut document = swagger("Pets");
    document["paths"]["/things"]["get"]["responses"] = json!({"200": {"schema": pet}});
    assert_eq!(runnable(only(find("api.json", document.to_string()).unwrap())), [true]);

    document["paths"]["/things"]["post"] = json!({"parameters": [{"in": "body", "schema": pet}]});
    let refusal = failure(only(find("api.json", document.to_string()).unwrap()));
    assert_eq!(refusal, "api.json needs another file, `./pet.yaml`. Add its folder instead.");
    let api = file("api.json", document);
    assert_eq!(runnable(only(find_in(std::slice::from_ref(&api)))), [true, false]);
    assert_eq!(runnable(only(find_in(&[api, file("pet.yaml", "type: object")]))), [true, true]);
}

#[test]
fn a_connector_packs_alike_from_its_folder_or_either_of_its_files() {
    let root = tempfile::tempdir().unwrap();
    let folder = "certified-connectors/Acme Mail";
    write(root.path(), &[connector(folder), file(&format!("{folder}/script.csx"), "class A {}")]);
    let folder = root.path().join(folder);
    let files = ["", "apiDefinition.swagger.json", "apiProperties.json", "../.."];
    for path in files.map(|name| folder.join(name)) {
        let found = only(find_at(&path));
        assert_eq!(found.name, "acmemail");
        let connector = found.read().unwrap();
        assert_eq!(connector.tier, Tier::Verified);
        assert!(!connector.connector.actions()[0].runnable);
    }
}

#[test]
fn a_lone_file_packs_as_it_is() {
    let root = tempfile::tempdir().unwrap();
    write(root.path(), &[file("acme.swagger.json", "text")]);
    let packed = source::pack(&root.path().join("acme.swagger.json")).unwrap();
    assert_eq!(packed, ("acme.swagger.json".to_owned(), b"text".to_vec()));
    let error = source::pack(&root.path().join("absent.json")).unwrap_err().to_string();
    assert!(error.contains("absent.json cannot be read"), "{error}");
}

#[cfg(unix)]
#[test]
fn a_folder_packs_without_clutter_or_what_its_links_lead_out_to() {
    use std::os::unix::fs::symlink;

    let root = tempfile::tempdir().unwrap();
    let inside = ["apis/a.json", "apis/notes.txt", "apis/.git/b.json", "apis/node_modules/c.json"];
    write(root.path(), &inside.map(|path| file(path, "{}")));
    write(root.path(), &[file("outside/d.json", "{}")]);
    let apis = root.path().join("apis");
    symlink("a.json", apis.join("alias.json")).unwrap();
    symlink("../outside/d.json", apis.join("e.json")).unwrap();
    symlink("../outside", apis.join("more")).unwrap();

    let (_, bytes) = source::pack(&apis).unwrap();
    let mut archive = tar::Archive::new(flate2::read::GzDecoder::new(&bytes[..]));
    let entries = archive.entries().unwrap();
    let paths: Vec<_> = entries.map(|entry| entry.unwrap().path().unwrap().into_owned()).collect();
    assert_eq!(paths, ["apis/a.json", "apis/alias.json"].map(Path::new));
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn names_are_fit_and_distinct_whatever_the_order(
        titles in prop::collection::vec("Box|box custom|[aA -]{0,3}|a{60,70}|\\PC{0,80}", 1..12),
    ) {
        let document = |(index, title): (usize, &String)| file(&format!("{index}.json"), swagger(title));
        let mut files: Vec<_> = titles.iter().enumerate().map(document).collect();
        let places = |files: &[Files]| -> BTreeMap<_, _> {
            find_in(files).into_iter().map(|found| (found.name, found.place)).collect()
        };
        let forwards = places(&files);
        files.reverse();
        prop_assert_eq!(&forwards, &places(&files));
        prop_assert_eq!(forwards.len(), titles.len());
        for name in forwards.keys() {
            prop_assert!(source::check_name(name).is_ok() && !source::is_reserved(name), "{}", name);
        }
    }

    #[test]
    fn a_changed_byte_in_a_gzipped_archive_never_gives_another_result(at: prop::sample::Index, change in 1..=255u8) {
        let mut bytes = gzip(&tar(&connector("Acme")));
        *at.get_mut(&mut bytes) ^= change;
        if let Ok(found) = find("a.tar.gz", bytes) {
            prop_assert_eq!(runnable(only(found)), [true]);
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn every_connector_of_the_public_archive_is_found() {
    let found = find("corpus.tar.gz", crate::shared_data("power-platform-connectors.tar.gz"));
    let found = found.unwrap();
    assert_eq!(found.len(), 837);
    assert!(names(&found).is_sorted_by(|a, b| a < b));

    let mut tiers = BTreeMap::new();
    let mut broken = Vec::new();
    for found in found {
        let name = found.name.clone();
        match found.read() {
            Ok(connector) => _ = tiers.insert(name, connector.tier),
            Err(error) => broken.push(error.to_string()),
        }
    }
    println!("{broken:#?}");
    assert!(broken.len() <= 11 && broken.iter().all(|why| why.contains(", line ")));
    for (name, tier) in [
        ("azureiotcentral", Tier::FirstParty),
        ("jira-verified", Tier::FirstPartyExternal),
        ("snowflake", Tier::Verified),
        ("bronnoysundregistrene", Tier::Independent),
        ("snowflake-custom", Tier::Custom),
    ] {
        assert_eq!(tiers[name], tier, "{name}");
    }
}
