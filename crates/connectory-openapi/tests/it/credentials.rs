//! Security schemes, and where their secrets go.

use connectory_openapi::{BindError, CompileError};
use connectory_toolkit::{
    Arguments, AuthKind, ClientAuth, Credential, ErrorCode, KeyPlace, UrlSecrets,
};

use crate::bench::{Bench, written};

fn with(schemes: &str, rest: &str) -> Bench {
    Bench::openapi(&format!(
        "components: {{securitySchemes: {schemes}}}\npaths: {{/x: {{get: {{operationId: op, parameters: [{{name: KEY, in: query}}]}}}}}}\n{rest}"
    ))
}

fn sent(bench: &Bench, credential: &Credential) -> String {
    let request = bench.compile("op").unwrap().request(&Arguments::new(), credential).unwrap();
    assert!(request.headers().values().all(|value| value.is_sensitive()));
    written(&request).trim().strip_prefix("GET https://api.shop.dev/x").unwrap().trim().to_owned()
}

#[test]
fn each_scheme_has_its_place_its_mask_and_no_anonymous_form() {
    let cases = [
        (
            "{type: http, scheme: Bearer}",
            "authorization: Bearer TOKEN",
            "authorization: Bearer REDACTED",
        ),
        (
            "{type: http, scheme: basic}",
            "authorization: Basic VVNFUk5BTUU6UEFTU1dPUkQ=",
            "authorization: Basic REDACTED",
        ),
        ("{type: apiKey, in: query, name: key}", "?key=API_KEY", "?key=REDACTED"),
        ("{type: apiKey, in: cookie, name: sid}", "cookie: sid=API_KEY", "cookie: sid=REDACTED"),
        (
            "{type: apiKey, in: header, name: X-Key, x-prefix: 'token '}",
            "x-key: token API_KEY",
            "x-key: token REDACTED",
        ),
        (
            "{type: oauth2, flows: {clientCredentials: {}}}",
            "authorization: Bearer TOKEN",
            "authorization: Bearer REDACTED",
        ),
    ];
    for (scheme, real, masked) in cases {
        let bench = with(&format!("{{s: {scheme}}}"), "");
        assert_eq!(
            (sent(&bench, &bench.credential()), sent(&bench, &Credential::masked())),
            (real.into(), masked.into())
        );
        let error = bench
            .compile("op")
            .unwrap()
            .request(&Arguments::new(), &Credential::default())
            .unwrap_err();
        assert_eq!(error.code, ErrorCode::Unauthorized);
    }
}

#[test]
fn a_parameter_that_shadows_the_credential_is_no_argument() {
    assert_eq!(with("{s: {type: apiKey, in: query, name: key}}", "").arguments(), [""; 0]);
    let token = "description: Authentication token.";
    let bench = Bench::operation(&format!(
        "parameters: [{{name: token, in: header, required: true, {token}}}, {{name: token, in: query, description: Next page}}],
         requestBody: {{content: {{application/x-www-form-urlencoded: {{schema: {{required: [token], properties: {{token: {{{token}}}, text: {{}}}}}}}}}}}}"
    ))
    .kind(AuthKind::Bearer);
    assert_eq!(bench.arguments(), ["token", "body"]);
    assert_eq!(bench.body("body: {text: hi}"), "text=hi");
    bench.refusal("body: {token: mine}");
}

#[test]
fn keys_that_are_required_together_are_one_scheme() {
    let bench = with(
        "{id: {type: apiKey, in: header, name: X-Id}, app: {type: apiKey, in: query, name: app}}",
        "security: [{id: [], app: []}]",
    );
    assert_eq!(bench.definition.auth().len(), 1);
    assert_eq!(sent(&bench, &bench.credential()), "?app=APP\nx-id: API_KEY");
}

#[test]
fn of_many_keys_the_authorization_header_is_preferred_and_sudo_is_not_offered() {
    let bench = with(
        "{Token: {type: apiKey, in: query, name: token}, Sudo: {type: apiKey, in: header, name: Sudo},
          TOTP: {type: apiKey, in: header, name: X-GITEA-OTP}, Header: {type: apiKey, in: header, name: Authorization}}",
        "",
    );
    assert_eq!(
        bench.definition.auth().iter().map(|scheme| &scheme.name).collect::<Vec<_>>(),
        ["Header", "Token"]
    );
}

#[test]
fn a_manager_may_choose_an_undeclared_kind() {
    let mut bench = with("{}", "").kind(AuthKind::Oauth2);
    assert_eq!(sent(&bench, &bench.credential()), "authorization: Bearer TOKEN");
    bench = bench.kind(AuthKind::ApiKey);
    assert_eq!(bench.bind_error(), BindError::MissingKeyPlace);
    bench.binding.api_key_place = Some(KeyPlace::Header("X-Key".into()));
    assert_eq!(sent(&bench, &bench.credential()), "x-key: API_KEY");
}

#[test]
fn a_credential_goes_over_plain_http_only_to_a_managers_url() {
    let bench =
        with("{s: {type: http, scheme: bearer}}", "servers: [{url: 'http://api.shop.dev'}]");
    assert!(bench.bind_error().to_string().starts_with("Set `base_url`"));
    let bench = bench.kind(AuthKind::None);
    assert_eq!(bench.url("{}"), "http://api.shop.dev/x");
    assert_eq!(
        bench.kind(AuthKind::Bearer).base_url("http://api.shop.dev").url("{}"),
        "http://api.shop.dev/x"
    );
}

#[test]
fn a_base_url_is_only_a_base() {
    for url in [
        "api.shop.dev",
        "ftp://shop.dev",
        "https://user@shop.dev",
        "https://shop.dev/?a=b",
        "https://shop.dev/#a",
    ] {
        assert!(
            matches!(with("{}", "").base_url(url).bind_error(), BindError::InvalidValue { .. }),
            "{url}"
        );
    }
}

#[test]
fn oauth_urls_resolve_against_the_base_and_ask_for_the_default_scopes() {
    let bench = with(
        "{s: {type: oauth2, x-default-scopes: [read], x-scope-separator: ',', x-client-auth: basic, flows: {
           authorizationCode: {authorizationUrl: /login/authorize, tokenUrl: 'https://id.shop.dev/token', scopes: {read: '', admin: ''}}}}}",
        "",
    )
    .base_url("https://git.shop.dev/api/v1");
    let provider = bench.definition.bind(&bench.binding).unwrap().oauth().unwrap().clone();
    assert_eq!(provider.authorize.url.unwrap(), "https://git.shop.dev/login/authorize");
    assert_eq!(provider.token.url.unwrap(), "https://id.shop.dev/token");
    assert_eq!(
        (provider.scopes, provider.scope_separator, provider.client_auth),
        (vec!["read".into()], Some(",".into()), ClientAuth::Basic)
    );
}

#[test]
fn an_unsupported_scheme_is_no_licence_to_call_anonymously() {
    let error = with("{s: {type: http, scheme: digest}}", "").compile("op").unwrap_err();
    assert!(matches!(error, CompileError::NotRunnable { reason, .. } if reason.contains("digest")));
}

#[test]
fn an_operation_may_ask_for_a_further_key_or_for_what_cannot_be_sent() {
    let whole = Bench::openapi(
        "security: [{key: []}]
components: {securitySchemes: {key: {type: apiKey, in: header, name: X-Key}, app: {type: apiKey, in: query, name: a}, digest: {type: http, scheme: digest}}}
paths:
  /x:
    get: {operationId: op, security: [{key: [], app: []}]}
    head: {operationId: usual}
    put: {operationId: either, security: [{digest: []}, {key: []}]}
    post: {operationId: digest, security: [{digest: []}]}",
    );
    let runnable = whole.definition.actions().into_iter().map(|action| action.runnable);
    assert_eq!(Vec::from_iter(runnable), [true, true, true, false]);

    let key_alone = Credential::default().with("api_key", "API_KEY");
    for bench in [&whole, &Bench::new(whole.definition.excerpt(&["op", "usual"]))] {
        assert_eq!(sent(bench, &bench.credential()), "?a=APP\nx-key: API_KEY");
        let request = |id| bench.compile(id).unwrap().request(&Arguments::new(), &key_alone);
        assert!(request("op").unwrap_err().message.contains("`app`"));
        assert_eq!(request("usual").unwrap().uri().query(), None);
    }
    assert_eq!(
        Bench::new(whole.definition.excerpt(&["usual"])).definition.auth(),
        whole.definition.auth()
    );
    assert_eq!(whole.request("{}").extensions().get::<UrlSecrets>().unwrap().0, ["APP"]);
}

#[test]
fn a_template_without_a_place_for_scopes_gets_one_and_keeps_its_own_as_the_default() {
    for (query, default) in [("id={ClientId}", &[][..]), ("scope=a b", &["a", "b"])] {
        let bench = Bench::connector("paths: {}", &format!(
            "connectionParameters: {{token: {{type: oauthSetting, oAuthSettings: {{scopes: [unsent], customParameters: {{
               authorizationUrlTemplate: 'https://id.shop.dev/a?{query}', tokenUrlTemplate: 'https://id.shop.dev/t'}}}}}}}}"
        ));
        let provider = bench.binding.scheme.oauth.unwrap();
        assert_eq!(provider.scopes, default);
        assert_eq!(provider.authorize.query.last(), Some(&("scope".into(), "{Scopes}".into())));
    }
}
