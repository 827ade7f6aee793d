//! Connection parameters, policies and hidden defaults.

use connectory_openapi::{BindError, CompileError, Definition, Source};
use connectory_toolkit::{Action, Arguments, AuthKind, Credential, Effect, UrlSecrets};
use serde_json::{Map, Value, json};

use crate::bench::{Bench, yaml};

const DEFINITION: &str = "
basePath: /base
securityDefinitions: {key: {type: apiKey, in: header, name: Authorization}}
paths:
  '/x/{id}':
    get:
      operationId: op
      parameters: [{name: id, in: path, type: string, default: '1'}, {name: Region, in: header}, {name: q, in: query}]
  /y: {get: {operationId: other}}";
const PARAMETERS: &str = "{api_key: {type: securestring}, site: {type: string, uiDefinition: {constraints: {required: 'true'}}}}";

/// Each policy is its template's id and its parameters, without their long prefixes.
fn policies(policies: &[(&str, &str)]) -> Value {
    let policy = |(id, parameters): &(&str, &str)| {
        let prefixed: Map<_, _> = (yaml(parameters).as_object().unwrap().clone().into_iter())
            .map(|(name, value)| match name.as_str() {
                "operationName" | "policySection" => (format!("x-ms-apimTemplate-{name}"), value),
                _ => (format!("x-ms-apimTemplateParameter.{name}"), value),
            })
            .collect();
        json!({"templateId": id, "parameters": prefixed})
    };
    policies.iter().map(policy).collect()
}

fn with(list: &[(&str, &str)]) -> Bench {
    Bench::connector(
        DEFINITION,
        &format!(
            "{{connectionParameters: {PARAMETERS}, policyTemplateInstances: {}}}",
            policies(list)
        ),
    )
}

fn hosted(template: &str) -> Bench {
    with(&[("dynamichosturl", &format!("urlTemplate: \"{template}\""))])
}

fn reason(bench: &Bench) -> Option<String> {
    bench.definition.actions().remove(0).reason
}

#[test]
fn a_host_policy_replaces_the_host_and_the_base_path() {
    let cases = [
        (
            "https://@connectionParameters('site').shop.dev/rest/",
            "acme",
            "https://acme.shop.dev/rest/x/1",
        ),
        ("https://{@ConnectionParameters('SITE')}.shop.dev", "acme", "https://acme.shop.dev/x/1"),
        (
            "@{connectionParameters('site')}/v2",
            "https://acme.dev:8443/a/",
            "https://acme.dev:8443/a/v2/x/1",
        ),
        ("@connectionParameters('site')api/v1", "https://acme.dev/", "https://acme.dev/api/v1/x/1"),
        (
            "@connectionParameters('site')@connectionParameters('team', 'a')",
            "https://acme.dev/@",
            "https://acme.dev/@a/x/1",
        ),
        ("@connectionParameters('site')", "acme.dev", "https://acme.dev/x/1"),
        ("https://@connectionParameters('site')", "https://acme.dev", "https://acme.dev/base/x/1"),
        ("https://shop.dev/@connectionParameters('site')", "a b", "https://shop.dev/a%20b/x/1"),
        ("https://@connectionParameters('site', 'eu').shop.dev", "", "https://eu.shop.dev/x/1"),
    ];
    for (template, site, expected) in cases {
        assert_eq!(hosted(template).setting("site", site).url("{}"), expected);
    }
}

#[test]
fn a_setting_is_named_when_missing_or_misspelt_and_stays_in_its_place() {
    let bench = || hosted("https://@connectionParameters('site').shop.dev");
    assert_eq!(bench().bind_error(), BindError::MissingSettings(vec!["site".into()]));
    assert!(
        bench()
            .setting("sight", "a")
            .bind_error()
            .to_string()
            .starts_with("Unknown setting `sight`")
    );
    assert!(
        bench().setting("sites", "a").bind_error().to_string().contains("Did you mean `site`?")
    );
    assert_eq!(bench().base_url("https://own.dev").url("{}"), "https://own.dev/x/1");
    for site in
        ["other.invalid/", "other.invalid#", "other.invalid?", "a@b", "other.invalid\\", "a:1"]
    {
        assert!(
            matches!(bench().setting("site", site).bind_error(), BindError::InvalidValue { .. }),
            "{site}"
        );
    }
    assert!(
        hosted("https://shop.dev/a/@connectionParameters('site')")
            .setting("site", "../b")
            .compile("op")
            .is_err()
    );
}

#[test]
fn a_placeholder_host_is_never_used() {
    for host in [
        "test.com",
        "yourdomain.com",
        "api.contoso.com",
        "www.example.com",
        "localhost:4433",
        "ToBeReplaced",
        "'{host}'",
        "~",
    ] {
        let bench = Bench::connector(&format!("{DEFINITION}\nhost: {host}"), "{}");
        assert!(matches!(bench.bind_error(), BindError::MissingBaseUrl(_)), "{host}");
        assert_eq!((reason(&bench), &bench.definition.about().base_url), (None, &None));
    }
}

#[test]
fn an_argument_that_feeds_the_host_is_the_managers_to_choose() {
    let mut bench = with(&[(
        "dynamichosturl",
        "{urlTemplate: \"https://@headers('region').shop.dev\", operationName: [op]}",
    )]);
    assert!(
        matches!(bench.compile("op"), Err(CompileError::NeedsPin { arguments, .. }) if arguments == ["Region"])
    );
    assert_eq!((reason(&bench), bench.origins()), (None, vec!["https://api.shop.dev".into()]));
    bench.options.choices.insert("Region".into(), vec![json!("eu"), json!("us")]);
    assert_eq!(bench.url("Region: us"), "https://us.shop.dev/x/1");
    assert_eq!(bench.compile("op").unwrap().origins().len(), 2);
    bench.refusal("Region: other");
}

#[test]
fn an_argument_that_becomes_the_credential_needs_a_pin() {
    let bench = with(&[("setheader", "{name: Authorization, value: \"JWT @headers('Region')\"}")]);
    assert!(bench.compile("op").unwrap_err().to_string().contains("would choose the credential"));
}

#[test]
fn policies_follow_the_credential_and_see_each_other() {
    let bench = with(&[
        ("setheader", "{name: authorization, value: \"Key @headers('Authorization')\"}"),
        ("SetHeader", "{name: X-Copy, value: \"@headers('Authorization') a@b\"}"),
        ("setheader", "{name: Region, value: eu, existsAction: skip}"),
        ("setheader", "{name: X-Reply, value: no, policySection: Response}"),
        ("setheader", "{name: X-Other, value: no, operationName: [other]}"),
        (
            "setqueryparameter",
            "{name: q, value: \"@connectionParameters('site')\", existsAction: append}",
        ),
    ])
    .setting("site", "a&b");
    let request = bench.request("q: mine");
    assert_eq!(request.uri().query(), Some("q=mine&q=a%26b"));
    let headers: Vec<_> = request
        .headers()
        .iter()
        .map(|(n, v)| (n.as_str(), v.to_str().unwrap(), v.is_sensitive()))
        .collect();
    assert_eq!(
        headers,
        [
            ("region", "eu", false),
            ("authorization", "Key API_KEY", true),
            ("x-copy", "Key API_KEY a@b", true)
        ]
    );
    assert_eq!(bench.request("Region: us").headers()["region"], "us");
    assert_eq!(with(&[("setqueryparameter", "{name: q, value: 1}")]).arguments(), ["id", "Region"]);
}

#[test]
fn a_route_sets_the_path_the_method_and_so_the_effect() {
    let bench = with(&[(
        "routerequesttoendpoint",
        "{newPath: \"v2/@queryParameters('q')/{id}?hard=true\", httpMethod: DELETE, operationName: [op]}",
    )]);
    assert_eq!(bench.target("q: a/b"), "/base/v2/a%2Fb/1?q=a%2Fb&hard=true");
    assert_eq!(
        (bench.request("q: a").method().as_str(), &bench.schema()["required"]),
        ("DELETE", &json!(["q"]))
    );
    assert_eq!(
        [bench.definition.actions()[0].effect, bench.compile("op").unwrap().tool().effect],
        [Effect::Destructive; 2]
    );
}

#[test]
fn a_secret_in_the_path_is_marked_for_the_transport() {
    let route = "{newPath: \"bot@connectionParameters('api_key')/x\"}";
    let request = with(&[("routerequesttoendpoint", route)]).request("{}");
    assert_eq!(request.uri().path(), "/base/botAPI_KEY/x");
    assert_eq!(request.extensions().get::<UrlSecrets>().unwrap().0, ["API_KEY"]);
}

#[test]
fn what_is_not_understood_is_not_runnable() {
    assert!(
        reason(&with(&[("convertarraytoobject", "policySection: Request")]))
            .unwrap()
            .contains("convertarraytoobject")
    );
    assert!(
        reason(&with(&[("setheader", "{name: a, value: '@guid()'}")])).unwrap().contains("@guid()")
    );
    assert_eq!(
        reason(&with(&[
            ("convertarraytoobject", "policySection: Response"),
            ("pollingtrigger", "a: b")
        ])),
        None
    );
    let unplaced =
        Bench::connector("paths: {/x: {get: {}}}", &format!("connectionParameters: {PARAMETERS}"));
    assert!(reason(&unplaced).unwrap().contains("where the secret `api_key` goes"));

    for (listed, expected) in [("[other]", [true, false]), ("[]", [false, false])] {
        let source = Bench::connector(DEFINITION, &format!("scriptOperations: {listed}"))
            .definition
            .source()
            .clone();
        let actions = Definition::new(Source { scripted: true, ..source }).unwrap().actions();
        assert_eq!([actions[0].runnable, actions[1].runnable], expected);
        assert!(actions[1].reason.as_ref().unwrap().contains("C#"));
    }
}

#[test]
fn internal_defaults_are_sent_and_hidden_at_every_depth() {
    let fixed = "{type: integer, default: '1', x-ms-visibility: internal}";
    let bench = Bench::swagger(&format!(
        "paths: {{/x: {{post: {{operationId: op, parameters: [
           {{name: v, in: query, required: true, default: a, x-ms-visibility: internal}},
           {{name: unused, in: query, x-ms-visibility: internal}},
           {{name: b, in: body, required: true, schema: {{required: [k, meta], properties: {{
              k: {fixed}, meta: {{properties: {{m: {fixed}}}}}, rows: {{items: {{properties: {{r: {fixed}}}}}}}}}}}}}]}}}}}}"
    ));
    assert_eq!(bench.arguments(), ["body"]);
    assert!(!bench.schema().to_string().contains("integer"));
    assert_eq!(
        (bench.target("{}"), bench.body("{}")),
        ("/x?v=a".into(), r#"{"k":1,"meta":{"m":1}}"#.into())
    );
    assert_eq!(
        bench.body("body: {K: 9, rows: [{a: 2}]}"),
        r#"{"rows":[{"a":2,"r":1}],"k":1,"meta":{"m":1}}"#
    );
}

#[test]
fn a_lookup_is_a_read_tool_but_no_action() {
    let bench = Bench::swagger(
        "paths:
           /x: {get: {operationId: op, parameters: [{name: board, in: query, x-ms-dynamic-values: {operationId: Boards}}]}}
           /boards: {post: {operationId: Boards, x-ms-visibility: internal}}
           /hook: {post: {operationId: OnChange, x-ms-trigger: single}, delete: {operationId: Unhook, x-ms-visibility: internal}}",
    );
    assert_eq!((bench.definition.actions().len(), bench.definition.lookups().len()), (1, 1));
    assert_eq!(bench.compile("Boards").unwrap().tool().effect, Effect::Read);
    assert_eq!(bench.compile("op").unwrap().hints().lookups, ["Boards"]);
    assert!(matches!(bench.compile("OnChange"), Err(CompileError::Trigger(_))));
    assert!(matches!(bench.compile("Unhook"), Err(CompileError::Internal(_))));
}

#[test]
fn each_parameter_set_is_a_scheme_and_a_lone_secret_is_also_api_key() {
    let bench = Bench::connector(
        DEFINITION,
        "connectionParameterSets: {values: [
           {name: byKey, parameters: {accessKey: {type: securestring, uiDefinition: {tooltip: Type Bearer first}}}},
           {name: byLogin, parameters: {UserName: {type: string}, password: {type: securestring}}}]}",
    );
    let [key, login] = bench.definition.auth() else { panic!() };
    assert_eq!(
        (key.kind, login.kind, key.secrets[0].help.as_str()),
        (AuthKind::ApiKey, AuthKind::Basic, "Type Bearer first")
    );
    for name in ["accessKey", "api_key"] {
        let request = bench
            .compile("op")
            .unwrap()
            .request(&Arguments::new(), &Credential::default().with(name, "k"));
        assert_eq!(request.unwrap().headers()["authorization"], "k");
    }
}

fn provider(oauth: &str, setting: (&str, &str)) -> connectory_toolkit::OauthProvider {
    let properties = format!(
        "connectionParameters: {{token: {{type: oauthSetting, oAuthSettings: {oauth}}}, 'token:region': {{type: string}}}}"
    );
    let bench = Bench::connector(DEFINITION, &properties).setting(setting.0, setting.1);
    bench.definition.bind(&bench.binding).unwrap().oauth().unwrap().clone()
}

#[test]
fn entra_endpoints_are_built_from_the_tenant_and_the_resource() {
    let oauth = "{identityProvider: aad, scopes: [a b], customParameters: {loginUri: {value: 'https://login.windows.net'}, resourceUri: {value: 'api://shop'}}}";
    assert_eq!(
        provider(oauth, ("region", "")).token.url.unwrap(),
        "https://login.windows.net/common/oauth2/token"
    );
    let provider = provider(oauth, ("tenantId", "t1"));
    assert_eq!(provider.authorize.url.unwrap(), "https://login.windows.net/t1/oauth2/authorize");
    assert_eq!(
        (provider.parameters, provider.scopes),
        (vec![("resource".into(), "api://shop".into())], vec!["a".into(), "b".into()])
    );
}

#[test]
fn generic_templates_keep_only_the_flows_placeholders() {
    let provider = provider(
        "{identityProvider: oauth2generic, customParameters: {
           audience: {value: shop},
           authorizationUrlTemplate: {value: 'https://{Region}.shop.dev/auth'},
           authorizationUrlQueryStringTemplate: {value: '?client_id={clientId}&aud={Audience}&scope={scope}'},
           tokenUrlTemplate: {value: 'https://shop.dev/{region}/token'},
           tokenBodyTemplate: {value: 'code={code}&secret={AppClientSecret}&in={region}'}}}",
        ("token:region", "eu"),
    );
    let expected = "[{url: 'https://eu.shop.dev/auth', query: [[client_id, '{ClientId}'], [aud, shop], [scope, '{Scopes}']], form: []},
                     {url: 'https://shop.dev/eu/token', query: [], form: [[code, '{Code}'], [secret, '{ClientSecret}'], [in, eu]]}]";
    assert_eq!(json!([provider.authorize, provider.token]), yaml(expected));
}

#[test]
fn endpoints_that_are_filler_or_conditional_are_the_managers_to_supply() {
    let filler = "{identityProvider: oauth2, customParameters: {tokenUrl: {value: 'https://login.windows.net/common/oauth2/authorize'}}}";
    let conditional = "{identityProvider: oauth2generic, additionalParameters: {eu: {applicableWhen: []}},
        customParameters: {tokenUrlTemplate: {value: 'https://{us}{eu}/token'}, us: {value: a.dev}, eu: {value: b.dev}}}";
    for oauth in [filler, conditional] {
        assert_eq!(provider(oauth, ("region", "")).token.url, None);
    }
}

#[test]
fn a_choice_of_grant_type_offers_a_service_principal() {
    let bench = Bench::connector(
        DEFINITION,
        "connectionParameters: {token: {type: oauthSetting, oAuthSettings: {identityProvider: aad}},
           'token:clientSecret': {type: securestring}, 'token:grantType': {allowedValues: [{value: code}, {value: client_credentials}]}}",
    );
    let offered: Vec<_> =
        bench.definition.auth().iter().map(|scheme| (scheme.kind, scheme.secrets.len())).collect();
    assert_eq!(offered, [(AuthKind::Oauth2, 0), (AuthKind::ClientCredentials, 0)]);
    assert_eq!(
        bench.kind(AuthKind::ClientCredentials).bind_error(),
        BindError::MissingSettings(vec!["token:TenantId".into()])
    );
}
