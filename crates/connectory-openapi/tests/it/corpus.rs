//! Every action of 837 Power Platform connectors and of seven vendors' documents.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;
use std::path::Path;
use std::sync::LazyLock;

use connectory_openapi::{BindError, CompileError, Definition, HttpAction, Source};
use connectory_toolkit::{Action, ActionSummary, AuthKind, AuthScheme, Credential, Request};
use flate2::read::GzDecoder;
use serde_json::{Value, json};

use crate::bench::{Bench, written};
use crate::examples::{Fill, example};
use crate::portability;

/// By the corpus's census, which counts connectors whose properties cannot be read too.
const ACTIONS: usize = 11_646;
const VENDORS: [(&str, usize); 7] = [
    ("github", 1234),
    ("box", 296),
    ("stripe", 452),
    ("slack", 174),
    ("notion", 24),
    ("kubernetes", 1123),
    ("twilio", 197),
];
/// The actions whose own policy sets their key to nothing.
const KEYLESS: [&str; 2] = ["GetZones", "AccessTokenGet"];
const MANAGERS_URL: &str = "https://managed.shop.dev";
/// What an argument would hold to steer a request elsewhere. No request is sent.
const STEERING: [&str; 3] =
    ["@other.invalid/", "https://other.invalid/../..", ".other.invalid#?x=\\"];

fn unzipped(name: &str) -> impl Read + use<> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/data").join(name);
    GzDecoder::new(std::fs::File::open(path).unwrap())
}

/// Each connector by its folder, or why it cannot be read.
static CONNECTORS: LazyLock<BTreeMap<String, Result<Source, String>>> = LazyLock::new(|| {
    let mut folders = BTreeMap::<_, Vec<_>>::new();
    for entry in tar::Archive::new(unzipped("power-platform-connectors.tar.gz")).entries().unwrap()
    {
        let (mut entry, mut bytes) = (entry.unwrap(), Vec::new());
        entry.read_to_end(&mut bytes).unwrap();
        let path = entry.path().unwrap().to_string_lossy().into_owned();
        if let Some((folder, name)) =
            path.split_once('/').and_then(|(_, path)| path.rsplit_once('/'))
        {
            folders.entry(folder.to_owned()).or_default().push((name.to_lowercase(), bytes));
        }
    }
    let source = |files: &[(String, Vec<u8>)]| {
        let read = |ending| {
            let (name, bytes) = files.iter().find(|(name, _)| name.ends_with(ending))?;
            Some(connectory_document::read(name, bytes).map_err(|error| error.to_string()))
        };
        let scripted =
            files.iter().any(|(name, _)| name.ends_with(".csx") || name.ends_with(".cs"));
        Some(read("swagger.json")?.and_then(|definition| {
            Ok(Source { definition, properties: read("properties.json").transpose()?, scripted })
        }))
    };
    folders.into_iter().filter_map(|(folder, files)| Some((folder, source(&files)?))).collect()
});

fn connectors() -> impl Iterator<Item = (&'static str, Bench)> {
    CONNECTORS
        .iter()
        .filter_map(|(folder, source)| Some((folder.as_str(), Bench::new(source.clone().ok()?))))
}

fn vendor(name: &str) -> Bench {
    let mut bytes = Vec::new();
    unzipped(&format!("openapi/{name}.json.gz")).read_to_end(&mut bytes).unwrap();
    let definition = connectory_document::read("vendor.json", &bytes).unwrap();
    Bench::new(Source { definition, properties: None, scripted: false })
}

fn runnable(definition: &Definition) -> Vec<ActionSummary> {
    definition.actions().into_iter().chain(definition.lookups()).filter(|a| a.runnable).collect()
}

/// Compiles `action` as a manager would: by supplying whatever each error asks for.
fn settle(bench: &mut Bench, action: &str) -> Result<HttpAction, CompileError> {
    bench.options.choices.clear();
    for _ in 0..10 {
        match bench.compile(action) {
            Err(CompileError::Binding(BindError::MissingSettings(names))) => {
                for name in names {
                    let field = bench
                        .binding
                        .scheme
                        .settings
                        .iter()
                        .find(|f| f.name.eq_ignore_ascii_case(&name));
                    let value = field
                        .and_then(|field| field.allowed.first())
                        .map_or("acme", String::as_str);
                    bench.binding.settings.insert(name, value.to_owned());
                }
            }
            Err(CompileError::Binding(BindError::MissingBaseUrl(_))) => {
                bench.binding.base_url = Some(MANAGERS_URL.to_owned());
            }
            Err(CompileError::NeedsPin { arguments, .. }) => {
                bench
                    .options
                    .choices
                    .extend(arguments.into_iter().map(|name| (name, vec![json!("acme")])));
            }
            settled => return settled,
        }
    }
    bench.compile(action)
}

fn build(
    bench: &Bench,
    action: &HttpAction,
    fill: Fill,
    text: &str,
    credential: &Credential,
) -> Result<Request, String> {
    let mut arguments = example(&action.tool().input_schema.parse(), fill, text);
    for (name, values) in &bench.options.choices {
        arguments[name] = values[0].clone();
    }
    action.request(arguments.as_object().unwrap(), credential).map_err(|error| error.message)
}

fn request_faults(bench: &Bench, action: &HttpAction, fill: Fill) -> Vec<String> {
    let request = match build(bench, action, fill, "x1", &bench.credential()) {
        Ok(request) => request,
        Err(refusal) => return vec![refusal],
    };
    let mut faults = Vec::new();
    let text = written(&request);
    let head = text.split("\n\n").next().unwrap().to_lowercase();
    let url = format!("{}{}", request.uri().host().unwrap(), request.uri().path()).to_lowercase();
    let in_url = ["{", "%7b", "your", "contoso", "example.", "localhost"];
    let in_head = ["connectionparameters", "@headers", "queryparameters(", "%40headers", "@body"];
    if in_url.iter().any(|mark| url.contains(mark))
        || in_head.iter().any(|mark| head.contains(mark))
    {
        faults.push(format!("unresolved: {head}"));
    }
    // A policy may put a pinned argument in the credential's place, or blank it.
    let is_replaced =
        !bench.options.choices.is_empty() || KEYLESS.contains(&action.tool().name.as_str());
    if bench.binding.scheme.kind != AuthKind::None
        && !is_replaced
        && build(bench, action, fill, "x1", &Credential::default()).is_ok()
    {
        faults.push("builds with no credential".to_owned());
    }
    let masked = build(bench, action, fill, "x1", &Credential::masked()).unwrap();
    for (name, value) in masked.headers() {
        if String::from_utf8_lossy(value.as_bytes()).contains("REDACTED") && !value.is_sensitive() {
            faults.push(format!("{name} is not marked sensitive"));
        }
    }
    faults
}

type Check = fn(&Bench, &str, &HttpAction) -> Vec<String>;

/// Compiles every runnable action under every scheme, once for all `checks`, and returns the faults.
fn survey(label: &str, mut bench: Bench, checks: &[Check]) -> Vec<String> {
    let mut faults = Vec::new();
    let actions = runnable(&bench.definition);
    let schemes: Vec<AuthScheme> = bench.definition.auth().to_vec();
    for scheme in schemes {
        (bench.binding.scheme, bench.binding.base_url) = (scheme, None);
        bench.binding.settings.clear();
        for ActionSummary { name, .. } in &actions {
            let found = match settle(&mut bench, name) {
                Ok(action) => {
                    checks.iter().flat_map(|check| check(&bench, name, &action)).collect()
                }
                Err(error) => vec![error.to_string()],
            };
            faults.extend(found.into_iter().map(|fault| format!("{label}, {name}: {fault}")));
        }
    }
    faults
}

fn builds_cleanly(bench: &Bench, _: &str, action: &HttpAction) -> Vec<String> {
    let mut faults = portability::faults(&action.tool().input_schema.parse());
    faults.extend(portability::listed_faults(&action.tool().input_schema.listed().parse()));
    faults.extend(
        (!portability::is_name(&action.tool().name, "_-", 48))
            .then(|| "an invalid name".to_owned()),
    );
    faults.extend(
        [Fill::Required, Fill::Everything]
            .into_iter()
            .flat_map(|fill| request_faults(bench, action, fill)),
    );
    faults
}

/// No argument chooses where a credential goes.
fn cannot_be_steered(bench: &Bench, _: &str, action: &HttpAction) -> Vec<String> {
    let credential = bench.credential();
    let guarded = |request: &Request| {
        let secrets = request
            .headers()
            .iter()
            .filter(|(name, value)| value.is_sensitive() || *name == "host");
        format!(
            "{:?} {:?}",
            request.uri().authority(),
            secrets.map(|(_, value)| value.as_bytes()).collect::<Vec<_>>()
        )
    };
    let usual = build(bench, action, Fill::Everything, "x1", &credential).unwrap();
    assert!(action.origins().iter().any(|origin| origin.holds(usual.uri())));
    let mut faults = Vec::new();
    for text in STEERING {
        let steered = build(bench, action, Fill::Everything, text, &credential).ok();
        // The same again, with the manager's pins ignored.
        let Value::Object(unpinned) =
            example(&action.tool().input_schema.parse(), Fill::Everything, text)
        else {
            unreachable!()
        };
        for request in steered.into_iter().chain(action.request(&unpinned, &credential).ok()) {
            if guarded(&request) != guarded(&usual)
                || request.uri().path().split('/').any(|s| s == "..")
            {
                faults.push(written(&request));
            }
        }
    }
    faults
}

/// The excerpt that a connection stores behaves as its definition.
fn keeps_in_an_excerpt(bench: &Bench, name: &str, action: &HttpAction) -> Vec<String> {
    // An even quarter of them, since each takes a definition of its own.
    if !name.len().is_multiple_of(4) {
        return Vec::new();
    }
    let stored = serde_json::to_string(&bench.definition.excerpt(&[name])).unwrap();
    let definition = Definition::new(serde_json::from_str(&stored).unwrap()).unwrap();
    let excerpt =
        Bench { definition, binding: bench.binding.clone(), options: bench.options.clone() };
    let facts = |bench: &Bench, action: &HttpAction| {
        let request =
            build(bench, action, Fill::Everything, "x1", &bench.credential()).map(|r| written(&r));
        let (definition, bound) =
            (&bench.definition, bench.definition.bind(&bench.binding).unwrap());
        let of_connection = (definition.about(), definition.auth(), bound.origins(), bound.oauth());
        format!(
            "{:?}",
            (action.tool(), action.hints(), request, of_connection, definition.fingerprint(name))
        )
    };
    let differs = facts(bench, action) != facts(&excerpt, &excerpt.compile(name).unwrap());
    Vec::from_iter(differs.then(|| "its excerpt differs".to_owned()))
}

fn assert_none(faults: impl IntoIterator<Item = String>) {
    let faults: Vec<_> = faults.into_iter().collect();
    assert!(faults.is_empty(), "{} faults:\n{}", faults.len(), faults.join("\n"));
}

#[test]
#[ignore = "needs ../shared"]
fn coverage_is_at_least_94_percent() {
    let mut reasons = BTreeMap::<_, usize>::new();
    let mut runnable = 0;
    for (_, bench) in connectors() {
        for action in bench.definition.actions() {
            match action.reason {
                Some(reason) => *reasons.entry(reason).or_default() += 1,
                None => runnable += 1,
            }
        }
    }
    for (folder, error) in
        CONNECTORS.iter().filter_map(|(folder, source)| Some((folder, source.as_ref().err()?)))
    {
        println!("not read: {folder}/{error}");
    }
    reasons.iter().for_each(|(reason, count)| println!("{count:5} not runnable: {reason}"));
    let share = 100.0 * runnable as f64 / ACTIONS as f64;
    println!(
        "{runnable} of {ACTIONS} actions in {} connectors are runnable: {share:.1}%",
        CONNECTORS.len()
    );
    assert_eq!(CONNECTORS.len(), 837);
    assert!(share >= 94.0);
}

#[test]
#[ignore = "needs ../shared"]
fn every_runnable_action_builds_cleanly_and_cannot_be_steered() {
    let checks: &[Check] = &[builds_cleanly, cannot_be_steered, keeps_in_an_excerpt];
    assert_none(connectors().flat_map(|(folder, bench)| survey(folder, bench, checks)));
}

#[test]
#[ignore = "needs ../shared"]
fn every_operation_of_the_vendors_compiles() {
    for (name, count) in VENDORS {
        let bench = vendor(name);
        let actions = bench.definition.actions();
        let tools: BTreeSet<_> =
            actions.iter().map(|a| connectory_toolkit::tool_name(&a.name)).collect();
        assert_eq!((actions.len(), tools.len()), (count, count), "{name}");
        assert_none(actions.into_iter().filter_map(|action| Some(action.name + &action.reason?)));
        // An excerpt of the two largest takes too long to make for each action.
        let checks: &[Check] =
            if count > 400 { &[builds_cleanly] } else { &[builds_cleanly, keeps_in_an_excerpt] };
        assert_none(survey(name, bench, checks));
    }
}
