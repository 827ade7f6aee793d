//! Finding a server by the name that a person types.

use connectory_namespace::DEFAULT_PROJECT;

use crate::grants::keyed;
use crate::harness::Harness;

#[tokio::test]
async fn a_name_finds_only_the_kind_of_server_that_it_says() {
    let namespace = Harness::open().await;
    let toy = namespace.connect("toy", keyed(true)).await;
    let find = async |typed| {
        let found = namespace.find_server(&namespace.admin, DEFAULT_PROJECT, typed).await;
        found.map_err(|error| error.to_string())
    };

    assert_eq!([find("toy").await, find("connection:toy").await], [Ok(toy.clone()), Ok(toy)]);
    assert_eq!(find("toolbox:toy").await.unwrap_err(), "Unknown toolbox `toy`.");
    assert!(find("tolbox:toy").await.is_err() && find("connection:toy@1").await.is_err());
}
