//! An API's address that comes with each grant, such as a Salesforce instance.
//!
//! This is the one case in which a reply chooses a host. So only the grant's own provider does, only
//! when the grant is made, and only among the hosts that the connector declares and the person saw.

use std::collections::BTreeSet;

use connectory_toolkit::{GrantAddress, Origin};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;
use serde_json_path::JsonPath;
use url::Url;

use super::provider::fill;
use crate::{Error, Result};

/// The patterns, written as origins. They are what a person consents to.
pub(crate) fn permitted_origins(address: &GrantAddress) -> Result<Vec<Origin>> {
    let refused =
        |problem: String| Error::invalid(format!("The connector's grant address {problem}."));
    if let Some(Err(error)) = address.select.as_deref().map(JsonPath::parse) {
        return Err(refused(format!("has a `select` that is no JSONPath: {error}")));
    }
    if address.hosts.is_empty() {
        return Err(refused("names no host".into()));
    }
    let origin = |pattern: &String| {
        let domain = pattern.trim_start_matches("*.");
        let is_fixed =
            !domain.contains(['*', '/', '@']) && (domain == pattern || domain.contains('.'));
        let origin = Origin::of(&format!("https://{pattern}")).filter(|_| is_fixed);
        origin.ok_or_else(|| refused(format!("has `{pattern}`, which is not under a fixed domain")))
    };
    address.hosts.iter().map(origin).collect()
}

/// The base URL that `reply` gives, without a final slash.
pub(super) fn read(address: &GrantAddress, reply: &Value) -> Result<String, String> {
    let path = JsonPath::parse(address.select.as_deref().unwrap_or("$"));
    let found = path.map_err(|error| error.to_string())?.query(reply);
    let urls = found.into_iter().map(|fields| base_url(address, fields));
    let mut urls = urls.collect::<Result<BTreeSet<_>, _>>()?;
    if urls.len() > 1 {
        return Err(format!(
            "this account has several addresses, so a manager must make one the connection's \
             `base_url`: {}",
            Vec::from_iter(urls).join(", ")
        ));
    }
    urls.pop_first().ok_or_else(|| "it names no address for this account".into())
}

fn base_url(address: &GrantAddress, fields: &Value) -> Result<String, String> {
    let field = |name: &str| fields[name].as_str().filter(|text| !text.is_empty());
    // A field at the very start is a URL. Any other is one segment of its path.
    let leading = address.url.strip_prefix('{').and_then(|rest| rest.split_once('}'));
    let (start, rest) = match leading {
        Some((name, rest)) => (field(name).map(|url| url.trim_end_matches('/')), rest),
        None => (Some(""), address.url.as_str()),
    };
    let is_whole = std::cell::Cell::new(start.is_some());
    let path = fill(rest, |name| {
        let segment = field(name).filter(|text| !matches!(*text, "." | ".."));
        is_whole.set(is_whole.get() && segment.is_some());
        Some(utf8_percent_encode(segment?, SEGMENT).to_string())
    });
    if !is_whole.get() {
        return Err(format!("its reply lacks a field of the address `{}`", address.url));
    }
    permitted(address, &format!("{}{path}", start.unwrap_or_default()))
}

/// Without a final slash.
pub(super) fn permitted(address: &GrantAddress, url: &str) -> Result<String, String> {
    let url = Url::parse(url).ok();
    let url = url.filter(|url| url.scheme() == "https" && url.query().or(url.fragment()).is_none());
    let url = url.filter(|url| address.hosts.iter().any(|pattern| fits(pattern, url.authority())));
    let outside =
        || format!("it names an address that is not HTTPS on {}", address.hosts.join(" or "));
    url.map(|url| url.as_str().trim_end_matches('/').to_owned()).ok_or_else(outside)
}

const SEGMENT: &percent_encoding::AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

fn fits(pattern: &str, authority: &str) -> bool {
    let is_label = |label: &str| {
        !label.is_empty() && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
    };
    let (wanted, found) = (pattern.split('.'), authority.split('.'));
    wanted.clone().count() == found.clone().count()
        && wanted.zip(found).all(|(wanted, found)| match wanted {
            "*" => is_label(found),
            _ => wanted.eq_ignore_ascii_case(found),
        })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};
    use serde_json::json;

    use super::*;

    fn address(url: &str, select: Option<&str>) -> GrantAddress {
        let (hosts, select) = (vec!["*.my.example.com".into()], select.map(Into::into));
        GrantAddress { hosts, url: url.into(), lookup: None, select }
    }

    #[test]
    fn only_one_whole_label_under_the_domain_fits() {
        let read = |url: &str| read(&address("{at}/v1", None), &json!({ "at": url }));
        assert_eq!(read("https://Acme.my.example.com/").unwrap(), "https://acme.my.example.com/v1");
        for outside in [
            "http://acme.my.example.com",
            "https://my.example.com",
            "https://a.b.my.example.com",
            "https://acme.my.example.com:8443",
            "https://acme.my.example.com.other.example",
            "https://acme.my.example.com@other.example",
            "https://user@acme.my.example.com",
            "https://acme.my.example.com?",
        ] {
            assert!(read(outside).unwrap_err().contains("not HTTPS on"), "{outside}");
        }
    }

    #[test]
    fn several_addresses_are_listed_and_none_is_guessed() {
        let address = address("https://api.my.example.com/sites/{id}", Some("$[*]"));
        let one = read(&address, &json!([{"id": "a/b"}, {"id": "a/b"}]));
        assert_eq!(one.unwrap(), "https://api.my.example.com/sites/a%2Fb");
        assert!(
            read(&address, &json!([{"id": "a"}, {"id": "b"}])).unwrap_err().contains("sites/b")
        );
        assert!(read(&address, &json!([])).is_err() && read(&address, &json!([{}])).is_err());
    }

    #[test]
    fn a_pattern_needs_a_fixed_domain() {
        for loose in ["*", "*.com", "a.*.example.com", "*x.example.com"] {
            let address = GrantAddress { hosts: vec![loose.into()], ..GrantAddress::default() };
            assert!(permitted_origins(&address).is_err(), "{loose}");
        }
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn no_reply_leads_off_the_domain(at in r"https://[a-z.@:/\\#?%]{0,6}(\.my\.example\.com)?[a-z.@:/\\#?]{0,4}", id in ".{0,6}") {
            if let Ok(base) = read(&address("{at}/v1/{id}", None), &json!({ "at": at, "id": id })) {
                let url = Url::parse(&format!("{base}/x")).unwrap();
                prop_assert!(url.authority().ends_with(".my.example.com") && url.path().ends_with("/x"));
            }
        }
    }
}
