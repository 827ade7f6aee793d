//! Azure's clouds, and how a connection's settings choose a token endpoint and an ARM endpoint.

use std::collections::BTreeMap;

use connectory_toolkit::{
    AuthKind, AuthScheme, Field, OauthEndpoint, OauthProvider, http_url, is_loopback, unknown,
};

const TENANT: &str = "tenant";
const CLOUD: &str = "cloud";

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum ConfigError {
    #[error("{}", unknown("setting", .0, [TENANT, CLOUD]))]
    UnknownSetting(String),
    #[error("{} The clouds are {}.", unknown("cloud", .0, cloud_names()), cloud_names().join(", "))]
    UnknownCloud(String),
    #[error("The tenant `{0}` is neither a GUID nor a domain name.")]
    Tenant(String),
    #[error("Azure takes only `oauth2` or `client_credentials`, not `{0}`.")]
    AuthKind(AuthKind),
    #[error(
        "`base_url` must be an https URL (or http on loopback) with no user name, query or fragment."
    )]
    BaseUrl,
    #[error("{}", unknown("tool", .typed, .known))]
    UnknownTool { typed: String, known: Vec<String> },
}

#[derive(Clone, Copy)]
struct Cloud {
    name: &'static str,
    login: &'static str,
    arm: &'static str,
}

const PUBLIC: Cloud = Cloud {
    name: "public",
    login: "https://login.microsoftonline.com",
    arm: "https://management.azure.com",
};

const CLOUDS: [Cloud; 3] = [
    PUBLIC,
    Cloud {
        name: "us_government",
        login: "https://login.microsoftonline.us",
        arm: "https://management.usgovcloudapi.net",
    },
    Cloud {
        name: "china",
        login: "https://login.chinacloudapi.cn",
        arm: "https://management.chinacloudapi.cn",
    },
];

fn cloud_names() -> [&'static str; 3] {
    CLOUDS.map(|cloud| cloud.name)
}

impl Cloud {
    fn oauth(self, kind: AuthKind, tenant: Option<&str>) -> OauthProvider {
        let endpoint = |tenant: &str, name: &str| {
            OauthEndpoint::standard(format!("{}/{tenant}/oauth2/v2.0/{name}", self.login))
        };
        let mut provider = OauthProvider {
            scopes: vec![format!("{}/.default", self.arm)],
            ..OauthProvider::default()
        };
        if kind == AuthKind::Oauth2 {
            // A person's own account names their tenant; a service principal's does not.
            let tenant = tenant.unwrap_or("organizations");
            provider.authorize = endpoint(tenant, "authorize");
            provider.token = endpoint(tenant, "token");
            // Without it, Entra ID issues no refresh token.
            provider.scopes.push("offline_access".to_owned());
        } else if let Some(tenant) = tenant {
            provider.token = endpoint(tenant, "token");
        }
        provider
    }
}

/// The two ways to connect, with the public cloud's URLs. [`Arm::oauth`](crate::Arm::oauth) has
/// those that a connection's settings choose.
pub fn auth() -> Vec<AuthScheme> {
    let settings = vec![
        Field {
            help: "The directory's GUID or domain name. Client credentials need it.".to_owned(),
            required: false,
            ..Field::required(TENANT, "Tenant")
        },
        Field {
            help: "The Azure cloud that holds the subscriptions.".to_owned(),
            required: false,
            default: Some(PUBLIC.name.to_owned()),
            allowed: cloud_names().map(str::to_owned).into(),
            ..Field::required(CLOUD, "Cloud")
        },
    ];
    [(AuthKind::Oauth2, None), (AuthKind::ClientCredentials, Some("{tenant}"))]
        .map(|(kind, tenant)| AuthScheme {
            settings: settings.clone(),
            oauth: Some(PUBLIC.oauth(kind, tenant)),
            ..AuthScheme::plain(kind)
        })
        .into()
}

/// The ARM base URL, without a final slash, and the provider of its tokens.
pub(crate) fn endpoints(
    kind: AuthKind,
    settings: &BTreeMap<String, String>,
    base_url: Option<&str>,
) -> Result<(String, OauthProvider), ConfigError> {
    if !kind.is_oauth() {
        return Err(ConfigError::AuthKind(kind));
    }
    if let Some(name) = settings.keys().find(|name| ![TENANT, CLOUD].contains(&name.as_str())) {
        return Err(ConfigError::UnknownSetting(name.clone()));
    }
    let setting = |name| settings.get(name).map(|value| value.trim()).filter(|v| !v.is_empty());
    let base = base_url.map(checked_base).transpose()?;
    let cloud = match setting(CLOUD) {
        Some(name) => CLOUDS
            .into_iter()
            .find(|cloud| cloud.name.eq_ignore_ascii_case(name))
            .ok_or_else(|| ConfigError::UnknownCloud(name.to_owned()))?,
        None => CLOUDS.into_iter().find(|c| Some(c.arm) == base.as_deref()).unwrap_or(PUBLIC),
    };
    let tenant = setting(TENANT).map(checked_tenant).transpose()?;
    Ok((base.unwrap_or_else(|| cloud.arm.to_owned()), cloud.oauth(kind, tenant)))
}

fn checked_tenant(tenant: &str) -> Result<&str, ConfigError> {
    let is_label = |label: &str| {
        !label.is_empty() && label.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'-')
    };
    if tenant.split('.').all(is_label) {
        Ok(tenant)
    } else {
        Err(ConfigError::Tenant(tenant.to_owned()))
    }
}

fn checked_base(text: &str) -> Result<String, ConfigError> {
    http_url(text)
        .filter(|url| url.scheme() == "https" || is_loopback(url))
        .filter(|url| url.query().or(url.fragment()).is_none())
        .map(|url| url.as_str().trim_end_matches('/').to_owned())
        .ok_or(ConfigError::BaseUrl)
}
