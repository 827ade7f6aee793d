//! How long files last, and how much room they get.

use connectory_namespace::{Backend, Caller, DEFAULT_PROJECT, Error, NewAppToken, Result, Role};
use connectory_testbed::eventually;

use crate::grants::keyed;
use crate::harness::{FILE_QUOTA, Harness};

async fn upload(namespace: &Harness, caller: &Caller, size: u64) -> Result<String> {
    let mut writer = namespace.start_upload(caller, DEFAULT_PROJECT, (None, None), 0).await?;
    writer.write(&vec![b'x'; size as usize]).await?;
    Ok(namespace.finish_upload(caller, writer).await?.handle)
}

async fn end_user(namespace: &Harness, backend: &Backend, user: &str) -> Caller {
    let new = NewAppToken { user: user.into(), server: "toy".into(), expires_in: None };
    let issued = namespace.create_app_token(backend, &new).await.unwrap();
    namespace.authenticate(&issued.token).await.unwrap()
}

#[tokio::test]
async fn a_handle_ends_after_an_hour_and_its_bytes_are_then_swept() {
    let namespace = Harness::open().await;
    let alice = namespace.user("alice", Role::Member).await.agent;
    let handle = upload(&namespace, &alice, 10).await.unwrap();
    let download = async || namespace.download_file(&alice, DEFAULT_PROJECT, &handle).await;

    namespace.sql("UPDATE files SET expires_at = expires_at - 55 * 60000").await;
    assert!(download().await.is_ok());
    namespace.sql("UPDATE files SET expires_at = expires_at - 5 * 60000").await;
    assert!(matches!(download().await, Err(Error::NotFound(_))));
    assert!(namespace.files(&alice, None).await.unwrap().is_empty());

    let namespace = namespace.reopen().await;
    eventually(async || namespace.rows_in("file_chunks").await == 0).await;
}

#[tokio::test]
async fn files_are_swept_even_while_an_earlier_step_of_the_sweep_fails() {
    let namespace = Harness::open().await;
    let alice = namespace.user("alice", Role::Member).await.agent;
    upload(&namespace, &alice, 10).await.unwrap();
    namespace.sql("UPDATE files SET expires_at = 0; DROP TABLE sign_in_links").await;

    let namespace = namespace.reopen().await;

    eventually(async || namespace.rows_in("files").await == 0).await;
}

#[tokio::test]
async fn neither_an_app_nor_one_of_its_end_users_can_take_all_the_room() {
    let namespace = Harness::open().await;
    namespace.connect("toy", keyed(true)).await;
    let (shop, other) = (namespace.app("shop").await, namespace.app("shop2").await);
    let size = FILE_QUOTA / 9;
    let refusal = async |user| {
        let caller = end_user(&namespace, &shop, user).await;
        upload(&namespace, &caller, size).await.err().map(|error| error.to_string())
    };

    assert_eq!(refusal("a").await, None);
    assert!(refusal("a").await.unwrap().starts_with("Your files are at their quota of 2 MiB"));
    eventually(async || namespace.rows_in("files").await == 1).await;
    for user in ["b", "c", "d"] {
        assert_eq!(refusal(user).await, None);
    }
    assert!(refusal("e").await.unwrap().starts_with("The app's files are at their quota of 8 MiB"));

    upload(&namespace, &end_user(&namespace, &other, "a").await, size).await.unwrap();
    upload(&namespace, &namespace.user("alice", Role::Member).await.agent, 2 * size).await.unwrap();
}
