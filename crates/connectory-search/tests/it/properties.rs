//! What holds for any text.

use std::collections::BTreeSet;

use connectory_search::{CatalogIndex, ConnectorText};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::toolbox::{Entry, Toolbox};

fn config() -> ProptestConfig {
    ProptestConfig {
        cases: 96,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

/// Mostly the words and marks that search acts on, among arbitrary characters.
fn text() -> impl Strategy<Value = String> {
    "(get|search|delete|pet|Pets|IDs|_id|my|first| and |[ ./{}'\",]|/\\{id\\}|\\PC){0,12}"
}

fn entry() -> impl Strategy<Value = Entry> {
    (vec(text(), 6), "[ab]").prop_map(|(texts, connection)| {
        let mut entry = Entry::remote(&texts[0], &texts[1], &[&texts[2], "id"]);
        entry.connection = connection;
        entry.tool.title.clone_from(&texts[3]);
        entry.hints.path.clone_from(&texts[4]);
        entry.hints.reply_fields.clone_from(&texts[5]);
        entry
    })
}

fn are_distinct_and_below(positions: &[usize], end: usize) -> bool {
    positions.iter().filter(|&&at| at < end).collect::<BTreeSet<_>>().len() == positions.len()
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn tool_search_is_repeatable_and_a_lower_limit_only_cuts_it(
        entries in vec(entry(), 0..8),
        query in text(),
        limit in 0..6_usize,
    ) {
        let toolbox = Toolbox(entries);
        let all = toolbox.index().search(&query, usize::MAX);
        prop_assert!(are_distinct_and_below(&all, toolbox.0.len()));
        prop_assert_eq!(toolbox.index().search(&query, limit), &all[..limit.min(all.len())]);
    }

    #[test]
    fn a_connector_is_first_for_its_own_name(others in vec(text(), 0..6), name in "x[a-z0-9-]{8}") {
        let connectors = others.iter().chain([&name]).map(|text| ConnectorText {
 is_preferred: false,
            name: text,
            title: &name,
            publisher: text,
            description: text,
        });
        let index = CatalogIndex::new(connectors);
        prop_assert_eq!(index.search(&name)[0], others.len());
        for text in &others {
            prop_assert!(are_distinct_and_below(&index.search(text), others.len() + 1));
        }
    }
}
