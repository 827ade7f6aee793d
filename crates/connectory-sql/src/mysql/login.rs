//! Logging in to MySQL or MariaDB.

use connectory_toolkit::{ErrorCode, ToolError};
use mysql_common::auth::plugins::{self, AuthProc, ChallengeResponsePlugin};
use mysql_common::constants::{CapabilityFlags, MariadbCapabilities};
use mysql_common::io::ParseBuf;
use mysql_common::packets::{
    AuthPlugin, AuthSwitchRequest, HandshakePacket, HandshakeResponse, SslRequest,
};
use mysql_common::proto::MySerialize;

use super::packets::{self, EOF, OK};
use crate::failure::{Failure, unexpected};
use crate::session::{Backend, Login, Tls, Wire};

/// Without `LOCAL_FILES` the server cannot ask for a file of ours, and without `MULTI_STATEMENTS`
/// it refuses a second statement.
const CAPABILITIES: CapabilityFlags = CapabilityFlags::CLIENT_PROTOCOL_41
    .union(CapabilityFlags::CLIENT_SECURE_CONNECTION)
    .union(CapabilityFlags::CLIENT_PLUGIN_AUTH)
    .union(CapabilityFlags::CLIENT_PLUGIN_AUTH_LENENC_CLIENT_DATA)
    .union(CapabilityFlags::CLIENT_CONNECT_WITH_DB)
    .union(CapabilityFlags::CLIENT_TRANSACTIONS)
    .union(CapabilityFlags::CLIENT_LONG_FLAG)
    .union(CapabilityFlags::CLIENT_FOUND_ROWS)
    .union(CapabilityFlags::CLIENT_MULTI_RESULTS)
    .union(CapabilityFlags::CLIENT_PS_MULTI_RESULTS);
const LARGEST_PACKET: u32 = 1 << 30;
const UTF8MB4: u8 = 45;
const MORE_DATA: u8 = 0x01;

/// What the greeting says about the server.
#[derive(Clone, Copy)]
pub(super) struct Server {
    pub is_mariadb: bool,
    /// It says which of its text columns hold JSON, UUIDs and the like.
    pub names_types: bool,
}

pub(super) async fn log_in(login: &Login, tls: Tls) -> Result<(Wire, Server, Backend), Failure> {
    let mut wire = login.dial().await?;
    let packet = packets::receive(&mut wire).await?;
    let greeting: HandshakePacket<'_> = ParseBuf(&packet.payload).parse(())?;
    let mut capabilities = CAPABILITIES & greeting.capabilities();
    let extensions =
        greeting.mariadb_ext_capabilities() & MariadbCapabilities::MARIADB_CLIENT_EXTENDED_METADATA;
    let is_offered = greeting.capabilities().contains(CapabilityFlags::CLIENT_SSL);
    let is_encrypted = Login::wants_tls(tls, is_offered)?;
    let mut sequence = 1;
    if is_encrypted {
        capabilities |= CapabilityFlags::CLIENT_SSL;
        let request = SslRequest::new(capabilities, LARGEST_PACKET, UTF8MB4);
        send(&mut wire, sequence, &request.with_mariadb_capabilities(extensions)).await?;
        (wire, sequence) = (login.encrypt(wire).await?, 2);
    }

    let secret = Secret { password: login.password(), nonce: greeting.nonce(), is_encrypted };
    // If the account needs another method, the server asks to switch to it.
    let plugin = match greeting.auth_plugin() {
        Some(AuthPlugin::CachingSha2Password) => AuthPlugin::CachingSha2Password,
        _ => AuthPlugin::MysqlNativePassword,
    };
    let mut method = secret.method(&plugin)?;
    let proof = method.run(&secret, &secret.nonce).map_err(unsupported)?;
    let response = HandshakeResponse::new(
        proof.data(),
        (8, 0, 0),
        Some(login.username().as_bytes()),
        Some(login.address.database.as_bytes()),
        Some(plugin),
        capabilities,
        None,
        LARGEST_PACKET,
    );
    send(&mut wire, sequence, &response.with_mariadb_ext_capabilities(extensions)).await?;
    authenticate(&mut wire, method, secret).await?;

    let is_mariadb = greeting.server_version_str().contains("MariaDB");
    let server = Server { is_mariadb, names_types: !extensions.is_empty() };
    Ok((wire, server, Backend { id: greeting.connection_id(), secret: 0, tls }))
}

async fn authenticate(
    wire: &mut Wire,
    mut method: AuthProc,
    mut secret: Secret<'_>,
) -> Result<(), Failure> {
    loop {
        let packet = packets::receive(wire).await?;
        let response = match &packet.payload[..] {
            [OK, ..] => return Ok(()),
            [EOF, ..] => {
                let switch: AuthSwitchRequest<'_> = ParseBuf(&packet.payload).parse(())?;
                secret.nonce = switch.plugin_data().to_vec();
                method = secret.method(&switch.auth_plugin())?;
                method.run(&secret, &secret.nonce)
            }
            [MORE_DATA, challenge @ ..] => method.run(&secret, challenge),
            _ => return Err(unexpected().into()),
        };
        if let Some(data) = response.map_err(unsupported)?.data() {
            packets::queue(wire, packet.sequence.wrapping_add(1), data);
            wire.flush().await?;
        }
    }
}

async fn send(wire: &mut Wire, sequence: u8, packet: &impl MySerialize) -> Result<(), Failure> {
    let mut payload = Vec::new();
    packet.serialize(&mut payload);
    packets::queue(wire, sequence, &payload);
    Ok(wire.flush().await?)
}

struct Secret<'a> {
    password: &'a str,
    nonce: Vec<u8>,
    is_encrypted: bool,
}

impl Secret<'_> {
    fn method(&self, plugin: &AuthPlugin<'_>) -> Result<AuthProc, Failure> {
        match plugin {
            AuthPlugin::MysqlClearPassword if !self.is_encrypted => {
                Err(unsupported("it wants the password in clear text, without TLS"))
            }
            AuthPlugin::MysqlClearPassword
            | AuthPlugin::MysqlNativePassword
            | AuthPlugin::CachingSha2Password
            | AuthPlugin::Sha256Password => AuthProc::init(plugin).map_err(unsupported),
            other => {
                let name = String::from_utf8_lossy(other.as_bytes());
                Err(unsupported(format_args!("the account uses `{name}`, which is not supported")))
            }
        }
    }
}

impl plugins::Context for &Secret<'_> {
    fn pass(&self) -> &[u8] {
        self.password.as_bytes()
    }

    fn is_ipc_transport(&self) -> bool {
        false
    }

    fn is_tls_transport(&self) -> bool {
        self.is_encrypted
    }

    fn scramble(&self) -> &[u8] {
        &self.nonce
    }

    fn server_key_pem(&self) -> Option<&[u8]> {
        None
    }
}

fn unsupported(cause: impl std::fmt::Display) -> Failure {
    let message = format!("The login to the database failed: {cause}.");
    Failure::Refused(ToolError::new(ErrorCode::Unauthorized, message))
}
