//! Telling a provider that a grant has ended (RFC 7009).

use connectory_egress::Egress;
use connectory_toolkit::{ClientAuth, Transport};
use http::header::{AUTHORIZATION, CONTENT_TYPE};

use super::provider::basic;
use super::{Client, Provider, TOKEN_TIMEOUT};

impl Provider {
    /// Does nothing for a provider that has no endpoint for it. `kind` is a `token_type_hint`.
    pub(crate) async fn revoke(
        &self,
        egress: &Egress,
        client: &Client,
        token: &str,
        kind: &str,
    ) -> Result<(), String> {
        let Some(url) = &self.declared.revocation_url else { return Ok(()) };
        let mut request =
            http::Request::post(url).header(CONTENT_TYPE, "application/x-www-form-urlencoded");
        let mut form = vec![("token", token), ("token_type_hint", kind)];
        match (&client.secret, self.declared.client_auth) {
            (Some(secret), ClientAuth::Basic) => {
                request = request.header(AUTHORIZATION, basic(&client.id, secret));
            }
            (secret, _) => {
                form.push(("client_id", &client.id));
                form.extend(secret.as_deref().map(|secret| ("client_secret", secret)));
            }
        }
        let body = form_urlencoded::Serializer::new(String::new()).extend_pairs(form).finish();
        let request = request.body(body.into()).map_err(|error| error.to_string())?;
        let response = egress.open(TOKEN_TIMEOUT).send(request).await;
        match response.map_err(|error| error.to_string())?.status() {
            status if status.is_success() => Ok(()),
            status => Err(format!("it answered {status}")),
        }
    }
}
