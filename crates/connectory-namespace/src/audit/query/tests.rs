use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use super::*;
use crate::Database;
use crate::audit::{Record, batch, insert_all};

const TOOLBOX: &str = r#"{"toolbox":"kit"}"#;

fn seeded<S: Strategy>(strategy: &S, count: usize) -> Vec<S::Value> {
    let mut runner = TestRunner::deterministic();
    (0..count).map(|_| strategy.new_tree(&mut runner).unwrap().current()).collect()
}

async fn open(directory: &tempfile::TempDir) -> Store {
    Store::open(&Database::Sqlite(directory.path().join("audit.db"))).await.unwrap()
}

/// Two of the users have names that differ only beyond what the index keeps.
fn user(number: u8) -> String {
    if number < 2 { format!("{number:0>300}") } else { number.to_string() }
}

/// Rows and batches of many sizes in turn, over several segments.
async fn fill(store: &Store) -> Vec<Record> {
    let host = Person::host();
    let record = |(number, tool, luck, at): (u8, u8, u8, i64)| Record {
        at,
        user: user(number).into(),
        outcome: if luck == 0 { "timeout" } else { OK },
        detail: (luck == 1).then(|| TOOLBOX.to_owned()),
        ..Record::new(&host, Kind::Call, "project", tool.to_string(), "connection")
    };
    let record = (any::<u8>(), 0..3u8, 0..50u8, 0..1000i64).prop_map(record);
    let commits = proptest::collection::vec(record, 1..400);
    let (mut tx, mut all) = (store.begin().await.unwrap(), Vec::new());
    for (turn, mut records) in seeded(&commits, 100).into_iter().enumerate() {
        if turn % 10 == 0 {
            insert_all(&mut tx, &records).await.unwrap();
        } else {
            records.extend(all.iter().take(if turn % 10 == 5 { 2500 } else { 0 }).cloned());
            batch::insert(&mut tx, &Vec::from_iter(&records)).await.unwrap();
        }
        all.extend(records);
    }
    tx.commit().await.unwrap();
    all
}

/// The first few pages.
async fn paged(store: &Store, mut filter: AuditFilter, limit: usize) -> Vec<AuditEntry> {
    let (mut db, mut all) = (store.reader().await.unwrap(), Vec::<AuditEntry>::new());
    for _ in 0..3 {
        let ids = ids(&mut db, &filter).await.unwrap();
        all.extend(page(&mut db, &filter, ids, limit).await.unwrap());
        filter.before = all.last().map(|entry| entry.id).or(filter.before);
    }
    all
}

fn filters() -> impl Strategy<Value = AuditFilter> {
    use proptest::option::{of, weighted};
    let time = || weighted(0.2, (0..1000i64).prop_map(clock::timestamp));
    let names = (
        of((0..4u8).prop_map(user)),
        of("[0-3]"),
        of("ok|timeout|failed"),
        of("project"),
        weighted(0.2, "kit"),
    );
    (names, time(), time(), of(0..45_000i64)).prop_map(|(names, since, until, before)| {
        let (user, action, outcome, project, toolbox) = names;
        AuditFilter {
            project,
            user,
            toolbox,
            action,
            outcome,
            since,
            until,
            before,
            ..Default::default()
        }
    })
}

#[tokio::test]
async fn paging_gives_back_every_matching_record_in_order() {
    let directory = tempfile::tempdir().unwrap();
    let store = open(&directory).await;
    let records = Vec::from_iter((1..).zip(fill(&store).await));
    for expected in [true, true, false] {
        assert_eq!(index::index_next_segment(&store).await.unwrap(), expected);
    }

    for (filter, limit) in seeded(&(filters(), 1..200usize), 60) {
        let is = |wanted: &Option<String>, name: &str| wanted.as_ref().is_none_or(|it| it == name);
        let matching = records.iter().rev().filter(|(id, record)| {
            is(&filter.user, &record.user)
                && is(&filter.action, &record.action)
                && (is(&filter.outcome, record.outcome)
                    || (record.outcome != OK && is(&filter.outcome, FAILED)))
                && (filter.toolbox.is_none() || record.detail.is_some())
                && filter.before.is_none_or(|before| *id < before)
                && filter.covers(record.at)
        });
        let expected = matching.take(3 * limit).map(|(id, it)| (*id, it.at, it.detail.clone()));
        let found = paged(&store, filter.clone(), limit).await.into_iter();
        let found =
            found.map(|it| (it.id, it.at.as_millisecond(), it.detail.map(|it| it.to_string())));
        assert_eq!(Vec::from_iter(found), Vec::from_iter(expected), "{filter:?}");
    }
}

#[tokio::test]
async fn records_that_format_1_folded_come_back_one_by_one() {
    let directory = tempfile::tempdir().unwrap();
    let store = open(&directory).await;
    let rows = "UPDATE audit_head SET last_id = 4;
        INSERT INTO audit VALUES (2, 90, 20, '', 'call', 'bob', '', '', '', 'ok', 0, NULL, NULL, NULL),
        (4, 90, 40, '', 'call', 'alice', '', '', '', 'ok', 0, NULL, NULL, '[[3,30,0],[1,10,0]]')";
    sqlx::raw_sql(rows).execute(store.writers()).await.unwrap();

    let filter = AuditFilter { before: Some(4), ..Default::default() };
    let found = paged(&store, filter, 1).await;

    let found = Vec::from_iter(found.iter().map(|it| (it.id, it.at.as_millisecond(), &*it.user)));
    assert_eq!(found, [(3, 30, "alice"), (2, 20, "bob"), (1, 10, "alice")]);
}

#[tokio::test]
async fn retention_forgets_batches_and_their_index() {
    let directory = tempfile::tempdir().unwrap();
    let store = open(&directory).await;
    fill(&store).await;
    while index::index_next_segment(&store).await.unwrap() {}
    let rows = async || -> (i64, i64) {
        let counts = "SELECT (SELECT COUNT(*) FROM audit_batches), COUNT(*) FROM audit_index";
        sqlx::query_as(counts).fetch_one(store.readers()).await.unwrap()
    };
    let before = rows().await;
    sweep(&store, Duration::from_secs(3600)).await.unwrap();
    assert!(before.1 > 0 && rows().await == before);

    sqlx::query("UPDATE audit_batches SET written_at = 0").execute(store.writers()).await.unwrap();
    sweep(&store, Duration::from_secs(3600)).await.unwrap();
    assert_eq!(rows().await, (0, 0));
}
