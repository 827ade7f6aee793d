//! Power Platform's three kinds of OAuth provider, and the filling-in of a provider's templates.

use connectory_toolkit::lenient::Lenient;
use connectory_toolkit::{AuthKind, Field, OauthEndpoint, OauthProvider, prose};
use serde_json::Value;
use url::Url;

use crate::binding::security::Scheme;
use crate::binding::server::{self, Audience, Server};
use crate::binding::settings::{self, Settings};
use crate::definition::names;
use crate::error::BindError;
use crate::plan::template::{self, Part};

/// What whoever runs the flow fills in.
const FLOW_VALUES: [&str; 7] =
    ["ClientId", "ClientSecret", "RedirectUrl", "Scopes", "State", "Code", "RefreshToken"];
/// What Power Platform's designer writes for any provider's token URL. No secret belongs there.
const FILLER: &str = "https://login.windows.net/common/oauth2/authorize";
const ENTRA: &str = "https://login.microsoftonline.com";

/// The flows that `oauth` offers. A choice of grant type among its `parameters` adds a service's.
pub(crate) fn kinds(oauth: &Value, parameters: &Value) -> Vec<AuthKind> {
    const SERVICE: &str = "client_credentials";
    if custom(oauth, "grantType") == Some(SERVICE) {
        vec![AuthKind::ClientCredentials]
    } else if parameters.field("token:grantType").to_string().contains(SERVICE) {
        vec![AuthKind::Oauth2, AuthKind::ClientCredentials]
    } else {
        vec![AuthKind::Oauth2]
    }
}

/// Gives `scheme` the provider that `oauth` describes, and the settings that it needs.
pub(crate) fn describe(scheme: &mut Scheme, oauth: &Value, declared: &[Scheme]) {
    let name = oauth.text("identityProvider").unwrap_or_default().to_ascii_lowercase();
    let mut provider = match name.as_str() {
        "aad" | "aadcertificate" => entra(scheme, oauth),
        // Its templates hold one region's values or another's, by rules that are not run here.
        _ if has_conditions(oauth) => OauthProvider::default(),
        _ if custom(oauth, "tokenUrlTemplate").is_some() => generic(scheme, oauth),
        _ => standard(oauth, declared),
    };
    let scopes = oauth.texts("scopes").flat_map(str::split_whitespace);
    provider.scopes = scopes.map(prose::printable).collect();
    provider.scope_separator = custom(oauth, "scopeListDelimiter").map(prose::printable);
    make_room_for_scopes(&mut provider);
    // The connection's `auth` says these.
    let is_said = |name: &str| is_client_id(name) || name.eq_ignore_ascii_case("token:grantType");
    for field in scheme.public.settings.iter_mut().filter(|field| is_said(&field.name)) {
        field.required = false;
    }
    scheme.public.oauth = Some(provider);
}

/// Gives a template without `{Scopes}` a place for a manager's. What it asked for, if anything,
/// becomes the default, so that its request stays the same without them.
fn make_room_for_scopes(provider: &mut OauthProvider) {
    const SCOPES: &str = "{Scopes}";
    let OauthProvider { authorize, token, .. } = provider;
    let mut templates = authorize.query.iter().chain(&token.query).chain(&token.form);
    let fixed = authorize.query.iter().find(|(name, _)| name == "scope").map_or("", |(_, it)| it);
    if authorize.query.is_empty()
        || fixed.contains('{')
        || templates.any(|(_, it)| it.contains(SCOPES))
    {
        return;
    }
    let separator = provider.scope_separator.as_deref().unwrap_or(" ");
    provider.scopes =
        fixed.split(separator).filter(|it| !it.is_empty()).map(str::to_owned).collect();
    authorize.query.retain(|(name, _)| name != "scope");
    authorize.query.push(("scope".to_owned(), SCOPES.to_owned()));
}

fn has_conditions(oauth: &Value) -> bool {
    oauth
        .entries("additionalParameters")
        .any(|(_, parameter)| parameter.present("applicableWhen").is_some())
}

fn custom<'a>(oauth: &'a Value, name: &str) -> Option<&'a str> {
    let parameters = oauth.field("customParameters");
    parameters.field(name).text("value").or_else(|| parameters.text(name))
}

fn is_client_id(name: &str) -> bool {
    settings::without_token(name).is_some() && names::folded(name).ends_with("clientid")
}

fn standard(oauth: &Value, declared: &[Scheme]) -> OauthProvider {
    let fallback =
        declared.iter().find_map(|scheme| scheme.public.oauth.clone()).unwrap_or_default();
    let endpoint = |name, fallback: OauthEndpoint| OauthEndpoint {
        url: (custom(oauth, name).map(prose::printable).into_iter().chain(fallback.url))
            .find(|url| server::is_real(url, Audience::Everyone) && url != FILLER),
        ..OauthEndpoint::default()
    };
    OauthProvider {
        authorize: endpoint("authorizationUrl", fallback.authorize),
        token: endpoint("tokenUrl", fallback.token),
        refresh: endpoint("refreshUrl", fallback.refresh),
        ..fallback
    }
}

/// Microsoft Entra ID. A connector that names a resource speaks the first version of its protocol.
fn entra(scheme: &mut Scheme, oauth: &Value) -> OauthProvider {
    let is_real = |value: &&str| !value.contains(['<', '{', '[', ' ']);
    let login = custom(oauth, "loginUri").or_else(|| custom(oauth, "loginUriAAD"));
    let login = login.filter(|url| server::is_real(url, Audience::Everyone)).unwrap_or(ENTRA);
    let common = (scheme.public.kind == AuthKind::Oauth2).then_some("common");
    let tenant = custom(oauth, "tenantId").filter(is_real).filter(|t| *t != "common").or(common);
    let tenant = ask(scheme, "token:TenantId", "Tenant", tenant);

    let resource = custom(oauth, "resourceUri")
        .or_else(|| oauth.field("properties").text("AzureActiveDirectoryResourceId"));
    let is_asked = settings::find(&scheme.public.settings, "token:resourceUri").is_some();
    let resource = (resource.is_some() || is_asked)
        .then(|| ask(scheme, "token:resourceUri", "Resource", resource.filter(is_real)));

    let version = if resource.is_some() { "" } else { "/v2.0" };
    let base =
        format!("{}/{tenant}/oauth2{version}", prose::printable(login).trim_end_matches('/'));
    OauthProvider {
        authorize: OauthEndpoint::standard(format!("{base}/authorize")),
        token: OauthEndpoint::standard(format!("{base}/token")),
        parameters: resource
            .map(|resource| ("resource".to_owned(), resource))
            .into_iter()
            .collect(),
        ..OauthProvider::default()
    }
}

/// Makes sure that there is such a setting, and returns its placeholder.
fn ask(scheme: &mut Scheme, name: &str, title: &str, default: Option<&str>) -> String {
    scheme.add_setting(Field::required(name, title));
    let fields = &mut scheme.public.settings;
    let name = settings::find(fields, name).map_or(name, |field| &field.name).to_owned();
    for field in fields.iter_mut().filter(|field| field.name == name) {
        field.default = field.default.take().or(default.map(prose::printable));
        field.required = field.default.is_none();
    }
    format!("{{{name}}}")
}

fn generic(scheme: &mut Scheme, oauth: &Value) -> OauthProvider {
    let mut endpoint = |stage: &str| {
        let part = |name| custom(oauth, &format!("{stage}{name}Template"));
        let Some(url) = part("Url") else { return OauthEndpoint::default() };
        let query = part("UrlQueryString").or_else(|| part("QueryString")).unwrap_or_default();
        // The query's template may begin with the end of the path.
        let joint = if query.contains('?') || query.is_empty() { "" } else { "?" };
        let whole = format!("{url}{joint}{query}");
        let (url, query) = whole.split_once('?').unwrap_or((&whole, ""));
        let mut pairs = |text: &str| -> Vec<_> {
            form_urlencoded::parse(text.as_bytes())
                .map(|(name, value)| (prose::printable(&name), respelt(&value, scheme, oauth)))
                // Publishers write their platform's callback where ours must stand.
                .map(|(name, value)| match name.as_str() {
                    "redirect_uri" => (name, "{RedirectUrl}".to_owned()),
                    _ => (name, value),
                })
                .collect()
        };
        let (query, form) = (pairs(query), pairs(part("Body").unwrap_or_default()));
        OauthEndpoint { url: Some(respelt(url, scheme, oauth)), query, form }
    };
    OauthProvider {
        authorize: endpoint("authorization"),
        token: endpoint("token"),
        refresh: endpoint("refresh"),
        ..OauthProvider::default()
    }
}

/// `text` with each placeholder under its one right name, and custom parameters filled in.
fn respelt(text: &str, scheme: &mut Scheme, oauth: &Value) -> String {
    let mut respell = |name: &str| {
        let parameter = format!("token:{name}");
        let fields = [&scheme.public.settings, &scheme.public.secrets];
        let field = fields.into_iter().find_map(|fields| settings::find(fields, &parameter));
        let by_flow = FLOW_VALUES.into_iter().find(|known| known.eq_ignore_ascii_case(name));
        if let Some(name) = by_flow.or(field.map(|field| field.name.as_str())) {
            format!("{{{name}}}")
        } else if names::folded(name).ends_with("clientsecret") {
            "{ClientSecret}".to_owned()
        } else if oauth.field("customParameters").present(name).is_some() {
            custom(oauth, name).unwrap_or_default().to_owned()
        } else if name.eq_ignore_ascii_case("scope") {
            "{Scopes}".to_owned()
        } else {
            ask(scheme, &parameter, name, None)
        }
    };
    let parts = template::variables(&prose::printable(text)).into_iter().map(|part| match part {
        Part::Variable(name) => respell(&name),
        Part::Text(text) => text,
        _ => String::new(),
    });
    prose::printable(&parts.collect::<String>())
}

/// `provider` with `settings` filled in, and its relative URLs resolved against `base_url`.
pub(crate) fn bind(
    provider: &OauthProvider,
    settings: &Settings,
    base_url: Option<&str>,
) -> Result<OauthProvider, BindError> {
    let pairs = |pairs: &[(String, String)]| -> Result<Vec<_>, BindError> {
        pairs.iter().map(|(name, value)| Ok((name.clone(), filled(value, settings)?))).collect()
    };
    let endpoint = |endpoint: &OauthEndpoint| -> Result<_, BindError> {
        let url = endpoint.url.as_deref().map(|url| located(url, settings, base_url));
        Ok(OauthEndpoint {
            url: url.transpose()?.flatten(),
            query: pairs(&endpoint.query)?,
            form: pairs(&endpoint.form)?,
        })
    };
    Ok(OauthProvider {
        authorize: endpoint(&provider.authorize)?,
        token: endpoint(&provider.token)?,
        refresh: endpoint(&provider.refresh)?,
        parameters: pairs(&provider.parameters)?,
        revocation_url: provider
            .revocation_url
            .as_deref()
            .map(|url| located(url, settings, base_url))
            .transpose()?
            .flatten(),
        scopes: provider
            .scopes
            .iter()
            .map(|scope| filled(scope, settings))
            .collect::<Result<_, _>>()?,
        ..provider.clone()
    })
}

fn filled(text: &str, settings: &Settings) -> Result<String, BindError> {
    let fill = |part| match part {
        Part::Variable(name) if FLOW_VALUES.contains(&&*name) || !settings.has(&name) => {
            Ok(format!("{{{name}}}"))
        }
        Part::Variable(name) => match settings.value(&name, Some("")) {
            Some("") if is_client_id(&name) => Ok("{ClientId}".to_owned()),
            value => value.map(str::to_owned).ok_or_else(|| BindError::missing(&name)),
        },
        Part::Text(text) => Ok(text),
        _ => Ok(String::new()),
    };
    template::variables(text).into_iter().map(fill).collect()
}

/// `None` when the manager must supply the URL.
fn located(
    url: &str,
    settings: &Settings,
    base: Option<&str>,
) -> Result<Option<String>, BindError> {
    let mut template = template::variables(url);
    if let [Part::Text(_)] = template[..] {
        let absolute = Url::parse(url)
            .ok()
            .or_else(|| Url::parse(&format!("{}/", base?)).ok()?.join(url).ok());
        let is_usable = |absolute: &String| {
            !url.contains("://") || server::is_real(absolute, Audience::Unknown)
        };
        return Ok(absolute.map(String::from).filter(is_usable));
    }
    for part in &mut template {
        if let Part::Variable(name) = part {
            if !settings.has(name) {
                return Ok(None);
            }
            *part = Part::Setting { name: name.clone(), default: Some(String::new()) };
        }
    }
    match Server::new(&template).url(settings, Audience::Unknown) {
        Err(BindError::MissingBaseUrl(_)) => Ok(None),
        url => url.map(Some),
    }
}
