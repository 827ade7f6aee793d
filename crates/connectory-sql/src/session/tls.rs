//! TLS that verifies as much as `sslmode` asks for.

use std::io;
use std::sync::Arc;

use connectory_toolkit::TlsTrust;
use rustls::CertificateError::{NotValidForName, NotValidForNameContext};
use rustls::client::Resumption;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{ClientConfig, DigitallySignedStruct, Error, SignatureScheme};
use tokio_rustls::TlsConnector;

use super::wire::Stream;
use crate::address::{Address, SslMode};

pub(super) async fn connect(
    stream: Box<dyn Stream>,
    address: &Address,
    trust: &TlsTrust,
) -> io::Result<Box<dyn Stream>> {
    let mut config = ClientConfig::clone(&trust.client);
    // The cache is shared with connections that verify more.
    config.resumption = Resumption::disabled();
    if address.ssl_mode != SslMode::VerifyFull {
        let checks_authority = address.ssl_mode == SslMode::VerifyCa;
        let lenient = Lenient { full: trust.verifier.clone(), checks_authority };
        config.dangerous().set_certificate_verifier(Arc::new(lenient));
    }
    let name = ServerName::try_from(address.host.clone()).map_err(io::Error::other)?;
    Ok(Box::new(TlsConnector::from(Arc::new(config)).connect(name, stream).await?))
}

/// Takes a certificate for any name and, unless it `checks_authority`, from anyone.
#[derive(Debug)]
struct Lenient {
    full: Arc<dyn ServerCertVerifier>,
    checks_authority: bool,
}

impl Lenient {
    /// A signature by an unverified certificate proves nothing, and insisting on it would refuse
    /// the version 1 certificates that many databases still have.
    fn signature(
        &self,
        verdict: Result<HandshakeSignatureValid, Error>,
    ) -> Result<HandshakeSignatureValid, Error> {
        if self.checks_authority { verdict } else { Ok(HandshakeSignatureValid::assertion()) }
    }
}

impl ServerCertVerifier for Lenient {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        chain: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        match self.full.verify_server_cert(certificate, chain, name, ocsp, now) {
            // The name is checked last, so these mean that the chain holds.
            Err(Error::InvalidCertificate(NotValidForName | NotValidForNameContext { .. })) => {}
            Err(error) if self.checks_authority => return Err(error),
            _ => {}
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.signature(self.full.verify_tls12_signature(message, certificate, signature))
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.signature(self.full.verify_tls13_signature(message, certificate, signature))
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.full.supported_verify_schemes()
    }
}
