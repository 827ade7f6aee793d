use connectory_testbed::{Database, Postgres};

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn data_survives_a_restart_and_moves_by_dump() {
    let mut cluster = Postgres::start().await;
    let database = cluster.create_database().await;
    database.sql("CREATE TABLE notes (title text); INSERT INTO notes VALUES ('Plan')").await;

    cluster.restart().await;
    let copy = Database::fresh().await;
    copy.sql(&database.dump().await).await;
    assert_eq!(copy.sql("SELECT title FROM notes").await, "Plan");

    let other = cluster.create_database().await;
    drop(database);
    let ours = "SELECT count(*) FROM pg_database WHERE datname LIKE 'connectory_test_%'";
    assert_eq!(other.sql(ours).await, "1");
}
