//! A tool's name in a toolbox: `<connection>_<tool>`, or something close to it where that is too
//! long or taken.

use std::collections::HashMap;

use crate::server::search::{CALL, SEARCH};
use crate::vault::token;

const LONGEST: usize = 64;
const HASH_LENGTH: usize = 8;

/// A connection's name and one of its tools' names.
pub(super) type Pair<'a> = (&'a str, &'a str);

/// The names do not depend on the order of `tools`. A tool that `had_name` in the version before
/// keeps it when a rival arrives.
pub(super) fn names(tools: &[Pair<'_>], had_name: impl Fn(Pair<'_>, &str) -> bool) -> Vec<String> {
    let plain: Vec<String> =
        tools.iter().map(|(connection, tool)| plain(connection, tool)).collect();
    let hashed: Vec<String> =
        tools.iter().zip(&plain).map(|(pair, it)| hashed(*pair, it)).collect();
    let mut claims = HashMap::from([(SEARCH, 1), (CALL, 1)]);
    // A remote server names its own tools, and could choose the hashed name of another's.
    plain.iter().chain(&hashed).for_each(|name| *claims.entry(name.as_str()).or_default() += 1);
    let name = |((pair, plain), hashed): ((&Pair<'_>, &String), &String)| {
        let is_free = plain.len() <= LONGEST && claims[plain.as_str()] == 1;
        if had_name(*pair, plain) || (is_free && !had_name(*pair, hashed)) {
            plain.clone()
        } else {
            hashed.clone()
        }
    };
    tools.iter().zip(&plain).zip(&hashed).map(name).collect()
}

fn plain(connection: &str, tool: &str) -> String {
    format!("{}_{tool}", connection.replace(['.', '(', ')'], "_"))
}

/// Gives up the end of the connection's name first, since the tool's says more.
fn hashed((connection, tool): Pair<'_>, plain: &str) -> String {
    let hash = &token::digest(&[connection, tool])[..HASH_LENGTH];
    let room = LONGEST.saturating_sub(tool.len() + HASH_LENGTH + 2);
    format!("{}_{tool}_{hash}", &plain[..connection.len().min(room)])
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    #[test]
    fn a_tool_keeps_its_name_when_a_rival_arrives() {
        let named =
            names(&[("a_b", "c"), ("a", "b_c")], |pair, name| pair.0 == "a" && name == "a_b_c");
        assert!(named[0].starts_with("a_b_c_") && named[1] == "a_b_c", "{named:?}");
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn names_are_valid_distinct_and_independent_of_order(
            tools in proptest::collection::btree_set(("[a_.]{1,3}|a{60,79}|tool", "[a_]{1,3}|a{40,48}|search"), 0..20),
        ) {
            let mut tools: Vec<Pair<'_>> = tools.iter().map(|(a, b)| (a.as_str(), b.as_str())).collect();
            let named = names(&tools, |_, _| false);
            prop_assert_eq!(named.iter().collect::<HashSet<_>>().len(), tools.len());
            prop_assert!(named.iter().all(|name| name.len() <= LONGEST && !name.contains('.') && name != SEARCH));
            tools.reverse();
            prop_assert!(names(&tools, |_, _| false).iter().rev().eq(&named));
        }
    }
}
