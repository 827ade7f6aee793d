//! The way back in for whoever holds the store and its master key, when no admin can sign in.

use crate::{Config, ConnectorKinds, IssuedKey, KeyKind, Link, Namespace, NewKey, Person};
use crate::{Result, StartError};

pub struct RecoveredAdmin {
    pub key: IssuedKey,
    pub sign_in_link: Link,
}

/// Makes `name` a user if need be, and an admin. A server may be running on the same store.
pub async fn recover_admin(config: Config, name: &str) -> Result<RecoveredAdmin, StartError> {
    let namespace = Namespace::attach(config, ConnectorKinds::default()).await?;
    let recovered = namespace.readmit(name).await;
    namespace.close_at_once().await;
    Ok(recovered?)
}

impl Namespace {
    async fn readmit(&self, name: &str) -> Result<RecoveredAdmin> {
        let host = Person::host();
        let mut edit = self.edit(&host).await?;
        edit.insert_user(name).await?;
        edit.give_admin(name, true).await?;
        edit.audit("", "admin.recover", name).await?;
        edit.commit().await?;
        let new = NewKey::new(name, KeyKind::Api, "Left in the server's data directory");
        let key = self.create_key(&host, &new).await?;
        Ok(RecoveredAdmin { key, sign_in_link: self.create_sign_in_link(&host, name).await? })
    }
}
