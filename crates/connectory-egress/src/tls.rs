//! Which servers' certificates are believed.

use std::sync::Arc;

use connectory_toolkit::TlsTrust;
use rustls::client::WebPkiServerVerifier;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime, pem::PemObject};
use rustls::server::ParsedCertificate;
use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme,
};

use crate::EgressError;

/// The DER of the identifier of a common name, 2.5.4.3.
const COMMON_NAME: [u8; 5] = [6, 3, 0x55, 4, 3];

#[expect(deprecated, reason = "ring has no post-quantum key exchange, but builds anywhere")]
pub(crate) fn trust(extra_roots_pem: &[u8]) -> Result<TlsTrust, EgressError> {
    let unreadable = |error: &dyn ToString| EgressError::Roots(error.to_string());
    let pem = extra_roots_pem.strip_prefix("\u{feff}".as_bytes()).unwrap_or(extra_roots_pem);
    let listed: Vec<_> = CertificateDer::pem_slice_iter(pem)
        .collect::<Result<_, _>>()
        .map_err(|error| unreadable(&error))?;
    if !pem.is_empty() && listed.is_empty() {
        return Err(unreadable(&"there is no PEM certificate in them"));
    }
    let mut roots = RootCertStore { roots: webpki_roots::TLS_SERVER_ROOTS.to_vec() };
    for certificate in &listed {
        roots.add(certificate.clone()).map_err(|error| unreadable(&error))?;
    }
    let (roots, provider) = (Arc::new(roots), Arc::new(rustls::crypto::ring::default_provider()));
    let chains = WebPkiServerVerifier::builder_with_provider(roots, provider.clone())
        .build()
        .map_err(|error| unreadable(&error))?;
    let verifier = Arc::new(Verifier { chains, listed });
    let client = ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()?
        .dangerous()
        .with_custom_certificate_verifier(verifier.clone())
        .with_no_client_auth();
    Ok(TlsTrust { client: Arc::new(client), verifier })
}

/// The usual verification, with one addition. `openssl req -x509` marks its certificate as an
/// authority's, which a server may not present. One that the operator has listed is believed,
/// within its dates and for its names.
#[derive(Debug)]
struct Verifier {
    chains: Arc<WebPkiServerVerifier>,
    listed: Vec<CertificateDer<'static>>,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        match self.chains.verify_server_cert(certificate, intermediates, name, ocsp, now) {
            // The dates are checked first, so this error means that they hold.
            Err(rustls::Error::InvalidCertificate(CertificateError::Other(cause)))
                if cause.0.downcast_ref() == Some(&webpki::Error::CaUsedAsEndEntity) =>
            {
                if !self.listed.contains(certificate) {
                    return Err(CertificateError::UnknownIssuer.into());
                }
                if !has_only_common_name(certificate, &name.to_str()) {
                    let parsed = ParsedCertificate::try_from(certificate)?;
                    rustls::client::verify_server_name(&parsed, name)?;
                }
                Ok(ServerCertVerified::assertion())
            }
            verdict => verdict,
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.chains.verify_tls12_signature(message, certificate, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.chains.verify_tls13_signature(message, certificate, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.chains.supported_verify_schemes()
    }
}

/// Unless told otherwise, `openssl req` writes the host only in the subject.
fn has_only_common_name(certificate: &CertificateDer<'_>, host: &str) -> bool {
    let Ok(certificate) = webpki::EndEntityCert::try_from(certificate) else { return false };
    let is_host = |attribute: &[u8]| match attribute.strip_prefix(&COMMON_NAME) {
        Some([_tag, length, name @ ..]) => {
            usize::from(*length) == host.len() && name.eq_ignore_ascii_case(host.as_bytes())
        }
        _ => false,
    };
    certificate.valid_dns_names().next().is_none()
        && certificate.subject().windows(COMMON_NAME.len() + 2 + host.len()).any(is_host)
}
