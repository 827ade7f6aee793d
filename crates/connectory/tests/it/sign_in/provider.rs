//! A scripted OpenID provider, which says whatever a test wants of whoever comes back.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine as _};
use connectory_testbed::{Account, Answer, Browser, Recorder, Reply};
use jiff::Timestamp;
use ring::rand::SystemRandom;
use ring::signature::{ECDSA_P256_SHA256_FIXED_SIGNING, EcdsaKeyPair, KeyPair};
use serde_json::{Value, json};
use url::Url;

use super::parameter;

const CLIENT_ID: &str = "connectory";
pub(super) const CLIENT_SECRET: &str = "the-secret-of-the-sso-client";

pub(super) struct Provider {
    pub(super) recorder: Recorder,
    key: EcdsaKeyPair,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Signed {
    Properly,
    ByAnotherKey,
    WithClientSecret,
    NotAtAll,
}

impl Provider {
    pub(super) async fn start() -> Self {
        let (recorder, key) = (Recorder::start().await, new_key());
        let url = recorder.url();
        let metadata = json!({
            "issuer": format!("{url}/"),
            "authorization_endpoint": format!("{url}/authorize"),
            "token_endpoint": format!("{url}/token"),
            "userinfo_endpoint": format!("{url}/userinfo"),
            "jwks_uri": format!("{url}/keys"),
            "response_types_supported": ["code"],
            "subject_types_supported": ["public"],
            "id_token_signing_alg_values_supported": ["ES256", "HS256", "none"],
        });
        recorder.always("/.well-known/openid-configuration", Answer::json(&metadata));
        let (x, y) = key.public_key().as_ref()[1..].split_at(32);
        let public = json!({"kty": "EC", "crv": "P-256", "x": encode(x), "y": encode(y)});
        recorder.always("/keys", Answer::json(&json!({"keys": [public]})));
        Self { recorder, key }
    }

    pub(super) async fn set_on(&self, server: &Account, allow: Value) -> Result<Value, String> {
        let document = json!({
            "issuer": self.recorder.url(),
            "client_id": CLIENT_ID,
            "client_secret": CLIENT_SECRET,
            "allow": allow,
        });
        server
            .cli(["sso", "set", "--from-file", &server.file("sso.json", document.to_string())])
            .await
    }

    /// In a new browser, from the home page.
    pub(super) async fn sign_in(&self, server: &Account, claims: Value) -> Reply {
        let browser = server.browser();
        browser.open(&self.callback(&browser, "/", claims, Signed::Properly).await).await
    }

    /// Opens a page, and gives the URL at which the provider sends the browser back.
    pub(super) async fn callback(
        &self,
        browser: &Browser,
        page: &str,
        mut claims: Value,
        signed: Signed,
    ) -> String {
        let asked = browser.open(page).await.success().url;
        assert_eq!(asked.path(), "/authorize");
        self.recorder.always("/userinfo", Answer::json(&json!({"sub": claims["sub"]})));
        let now = Timestamp::now().as_second();
        for (name, usual) in [
            ("iss", json!(format!("{}/", self.recorder.url()))),
            ("aud", json!(CLIENT_ID)),
            ("nonce", json!(parameter(&asked, "nonce"))),
            ("iat", json!(now)),
            ("exp", json!(now + 600)),
        ] {
            claims.as_object_mut().unwrap().entry(name).or_insert(usual);
        }
        let tokens = json!({"access_token": "a", "token_type": "Bearer", "id_token": self.sign(&claims, signed)});
        self.recorder.always("/token", Answer::json(&tokens));
        let back = [("code", "c".to_owned()), ("state", parameter(&asked, "state"))];
        Url::parse_with_params(&parameter(&asked, "redirect_uri"), back).unwrap().into()
    }

    fn sign(&self, claims: &Value, signed: Signed) -> String {
        let algorithm = match signed {
            Signed::Properly | Signed::ByAnotherKey => "ES256",
            Signed::WithClientSecret => "HS256",
            Signed::NotAtAll => "none",
        };
        let header = json!({"alg": algorithm});
        let message = format!("{}.{}", encode(header.to_string()), encode(claims.to_string()));
        let by = |key: &EcdsaKeyPair| {
            encode(key.sign(&SystemRandom::new(), message.as_bytes()).unwrap())
        };
        let signature = match signed {
            Signed::Properly => by(&self.key),
            Signed::ByAnotherKey => by(&new_key()),
            Signed::WithClientSecret => {
                let key = ring::hmac::Key::new(ring::hmac::HMAC_SHA256, CLIENT_SECRET.as_bytes());
                encode(ring::hmac::sign(&key, message.as_bytes()))
            }
            Signed::NotAtAll => String::new(),
        };
        format!("{message}.{signature}")
    }
}

fn new_key() -> EcdsaKeyPair {
    let (algorithm, random) = (&ECDSA_P256_SHA256_FIXED_SIGNING, SystemRandom::new());
    let document = EcdsaKeyPair::generate_pkcs8(algorithm, &random).unwrap();
    EcdsaKeyPair::from_pkcs8(algorithm, document.as_ref(), &random).unwrap()
}

fn encode(bytes: impl AsRef<[u8]>) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(bytes)
}
