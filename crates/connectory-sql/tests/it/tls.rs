use connectory_testbed::{Engine, Shop};
use rustls::RootCertStore;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;

use crate::connection::Connection;

pub(crate) async fn each_sslmode_verifies_what_it_says(shop: &Shop, engine: Engine) {
    let (none, mut ours) = (RootCertStore::empty(), RootCertStore::empty());
    ours.add(CertificateDer::from_pem_file(shop.server.ca_file()).unwrap()).unwrap();
    let cipher = engine.pick(
        "select 1, coalesce(cipher, '') from pg_stat_ssl where pid = pg_backend_pid()",
        "show session status like 'Ssl_cipher'",
    );
    for (host, options, roots, expected) in [
        ("127.0.0.1", "", &ours, Ok(true)),
        ("127.0.0.1", "", &none, Err("UnknownIssuer")),
        ("localhost", "", &ours, Err("not valid for name")),
        ("localhost", "?sslmode=verify-ca", &ours, Ok(true)),
        ("localhost", "?sslmode=verify-ca", &none, Err("UnknownIssuer")),
        ("localhost", "?sslmode=require", &none, Ok(true)),
        ("localhost", "?sslmode=prefer", &none, Ok(true)),
        ("localhost", "?sslmode=allow", &none, Ok(false)),
        ("localhost", "?sslmode=disable", &none, Ok(false)),
    ] {
        let url = shop.url_at(host, shop.server.port()) + options;
        let outcome = Connection::at(engine, &url, &shop.name, roots.clone()).query(cipher).await;
        match (outcome, expected) {
            (Ok(reply), Ok(is_encrypted)) => {
                assert_eq!(reply["rows"][0][1] != "", is_encrypted, "{url}");
            }
            (Err(error), Err(cause)) => assert!(error.message.contains(cause), "{url}: {error}"),
            (outcome, _) => panic!("{url}: {outcome:?}"),
        }
    }
}
