"""A server on the official SDK. With `oauth` it is its own authorization server."""

import os
import secrets
import sys
import time

from mcp.server.auth.middleware.auth_context import get_access_token
from mcp.server.auth.provider import (
    AccessToken,
    AuthorizationCode,
    construct_redirect_uri,
)
from mcp.server.auth.settings import AuthSettings, ClientRegistrationOptions
from mcp.server.mcpserver import MCPServer
from mcp.shared.auth import OAuthToken


class Accounts:
    """Says yes at once, each time for a new account."""

    def __init__(self):
        self.clients, self.codes, self.tokens = {}, {}, {}

    async def register_client(self, client_info):
        self.clients[client_info.client_id] = client_info

    async def get_client(self, client_id):
        return self.clients.get(client_id)

    async def authorize(self, client, params):
        code = secrets.token_hex()
        self.codes[code] = AuthorizationCode(
            code=code,
            client_id=client.client_id,
            expires_at=time.time() + 600,
            scopes=params.scopes or [],
            **params.model_dump(exclude={"state", "scopes"}),
        )
        uri = str(params.redirect_uri)
        return construct_redirect_uri(uri, code=code, state=params.state)

    async def load_authorization_code(self, client, authorization_code):
        return self.codes.pop(authorization_code, None)

    async def exchange_authorization_code(self, client, authorization_code):
        token = f"calculator-token-{secrets.token_hex()}"
        self.tokens[token] = AccessToken(
            token=token,
            client_id=client.client_id,
            scopes=authorization_code.scopes,
            resource=authorization_code.resource,
            subject=f"account {len(self.tokens) + 1}",
        )
        return OAuthToken(access_token=token, expires_in=3600)

    async def load_access_token(self, token):
        return self.tokens.get(token)


mode, port = sys.argv[1], int(os.environ["PORT"])
protection = {
    "auth_server_provider": Accounts(),
    "auth": AuthSettings(
        issuer_url=f"http://127.0.0.1:{port}",
        resource_server_url=f"http://127.0.0.1:{port}/mcp",
        validate_token_resource=True,
        client_registration_options=ClientRegistrationOptions(enabled=True),
    ),
}
server = MCPServer("calculator", **(protection if mode == "oauth" else {}))


@server.tool()
def divide(dividend: int, divisor: int) -> int:
    """Divides whole numbers."""
    return dividend // divisor


@server.tool()
def whoami() -> str:
    """Names the account that calls."""
    return get_access_token().subject


server.run("streamable-http", port=port, json_response=mode == "json")
