//! The `Bearer` challenge of a `WWW-Authenticate` header (RFC 9110, section 11.6.1).

use http::{HeaderMap, header};

/// The value of one parameter of the `Bearer` challenge, among any others.
pub(super) fn bearer_parameter(headers: &HeaderMap, wanted: &str) -> Option<String> {
    let values = headers.get_all(header::WWW_AUTHENTICATE).iter();
    let mut in_bearer = false;
    values.filter_map(|value| value.to_str().ok()).flat_map(elements).find_map(|element| {
        let (before, value) = element.split_once('=').unzip();
        let mut words = before.unwrap_or(&element).split_whitespace();
        let name = value.and_then(|_| words.next_back());
        if let Some(scheme) = words.next() {
            in_bearer = scheme.eq_ignore_ascii_case("bearer");
        }
        let value = value?.trim();
        (in_bearer && name?.eq_ignore_ascii_case(wanted)).then(|| value.to_owned())
    })
}

/// Splits at the commas outside quoted strings, and unquotes those.
fn elements(header: &str) -> Vec<String> {
    let (mut elements, mut current, mut quoted) = (Vec::new(), String::new(), false);
    let mut characters = header.chars();
    while let Some(character) = characters.next() {
        match character {
            '"' => quoted = !quoted,
            '\\' if quoted => current.extend(characters.next()),
            ',' if !quoted => elements.push(std::mem::take(&mut current)),
            _ => current.push(character),
        }
    }
    elements.push(current);
    elements
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn scope(header: &str) -> Option<String> {
        let headers = HeaderMap::from_iter([(header::WWW_AUTHENTICATE, header.parse().unwrap())]);
        bearer_parameter(&headers, "scope")
    }

    #[test]
    fn reads_only_the_bearer_challenge() {
        assert_eq!(scope(r#"Basic scope="a", bearer realm="x", Scope = b"#).unwrap(), "b");
        assert_eq!(scope(r#"Negotiate, Bearer scope="a b", DPoP scope="c""#).unwrap(), "a b");
        assert_eq!(scope(r#"Bearer error="no, scope=\"a\"", DPoP scope="c""#), None);
        assert_eq!(scope("Bearer"), None);
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(9110),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn any_quoted_value_comes_back(realm in "[ -~]*", wanted in "[!-~]([ -~]*[!-~])?") {
            let quoted = |text: &str| text.replace('\\', r"\\").replace('"', "\\\"");
            let header = format!(r#"Bearer realm="{}", scope="{}""#, quoted(&realm), quoted(&wanted));
            prop_assert_eq!(scope(&header), Some(wanted));
        }
    }
}
