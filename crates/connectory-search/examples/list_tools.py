"""Installs a set of real MCP servers, and saves the tools and README of each in FOLDER/SET/lists.

    sudo /usr/bin/python3 list_tools.py FOLDER SET

They are other people's programs, so each runs as `nobody`, with no network.
"""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

DATA = Path(__file__).parents[1] / "tests/data"
CONFINED = (
    "unshare --net setpriv --reuid=nobody --regid=nogroup --clear-groups timeout 60"
)
#: Many servers start only with a credential and an address, though listing uses neither.
SECRETS = """AIRTABLE_API_KEY AMAP_MAPS_API_KEY ARGOCD_API_TOKEN ASANA_ACCESS_TOKEN
    BAIDU_MAP_API_KEY BRAVE_API_KEY BW_SESSION CHANNEL_ACCESS_TOKEN CHATWORK_API_TOKEN
    CIRCLECI_TOKEN DATADOG_API_KEY DATADOG_APP_KEY DEEPL_API_KEY ES_API_KEY FIRECRAWL_API_KEY
    FR24_API_KEY GOOGLE_APPLICATION_CREDENTIALS GOOGLE_MAPS_API_KEY GOOGLE_PROJECT_ID HEVY_API_KEY
    KARAKEEP_API_KEY LUNCHMONEY_API_TOKEN MAPBOX_ACCESS_TOKEN MINIMAX_API_KEY MYSHOPIFY_DOMAIN
    PAPERLESS_API_KEY PINECONE_API_KEY PRIVATE_APP_ACCESS_TOKEN RESEND_API_KEY ROLLBAR_ACCESS_TOKEN
    RUNPOD_API_KEY SHOPIFY_ACCESS_TOKEN SHORTCUT_API_TOKEN SLACK_BOT_TOKEN SLACK_TEAM_ID
    TAVILY_API_KEY TRELLO_API_KEY TRELLO_TOKEN VAPI_TOKEN VARIFLIGHT_API_KEY XERO_CLIENT_ID
    XERO_CLIENT_SECRET X_VARIFLIGHT_KEY"""
ADDRESSES = """ALERTMANAGER_URL ARGOCD_BASE_URL ES_URL KARAKEEP_API_ADDR MINIMAX_API_HOST
    PAPERLESS_URL PROMETHEUS_URL"""
HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "list_tools", "version": "1"},
}


def list_tools(command: list[str], home: Path) -> object:
    variables = dict.fromkeys(SECRETS.split(), "placeholder")
    variables |= dict.fromkeys(ADDRESSES.split(), "http://127.0.0.1:9")
    with subprocess.Popen(
        CONFINED.split() + command,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=variables | {"PATH": os.environ["PATH"], "HOME": str(home)},
        cwd=home,
        text=True,
        start_new_session=True,
    ) as server:
        assert server.stdout

        def send(**message: object) -> None:
            print(
                json.dumps({"jsonrpc": "2.0"} | message), file=server.stdin, flush=True
            )

        send(id=1, method="initialize", params=HELLO)
        for line in server.stdout:
            # Some also log to standard output.
            message = json.loads(line) if line.startswith('{"') else {}
            if message.get("id") == 1:
                send(method="notifications/initialized")
                send(id=2, method="tools/list", params={})
            elif message.get("id") == 2:
                os.killpg(server.pid, signal.SIGKILL)
                return message["result"]["tools"]
    sys.exit(f"{command} listed no tools.")


def main() -> None:
    folder = Path(sys.argv[1], sys.argv[2]).resolve()
    home, lists = folder / "home", folder / "lists"
    for made in (home, lists):
        made.mkdir(parents=True, exist_ok=True)
    home.chmod(0o777)
    lines = (DATA / f"{sys.argv[2]}.packages").read_text().splitlines()
    servers = [line.split() for line in lines if not line.startswith("#")]
    packages = [package for _, package, *_ in servers]
    npm = ["npm", "install", "--ignore-scripts", "--legacy-peer-deps", "--no-audit"]
    pip = [f"{folder}/py/bin/pip", "install", "--quiet", "--only-binary=:all:"]
    from_npm = [package for package in packages if "==" not in package]
    subprocess.run([*npm, "--prefix", str(folder), *from_npm], check=True)
    if from_pypi := [package for package in packages if "==" in package]:
        subprocess.run([sys.executable, "-m", "venv", f"{folder}/py"], check=True)
        subprocess.run(pip + from_pypi, check=True)

    for name, package, program, *arguments in servers:
        if "==" in package:
            command = [f"{folder}/py/bin/{program}"]
            installed = package.replace("-", "_").replace("==", "-")
            readmes = folder.glob(f"py/lib/*/site-packages/{installed}.*/METADATA")
        else:
            root = folder / "node_modules" / package.rpartition("@")[0]
            command, readmes = ["node", str(root / program)], root.glob("README.md")
        listing = {
            "name": name,
            "tools": list_tools(command + arguments, home),
            "readme": "".join(readme.read_text() for readme in readmes),
        }
        (lists / f"{name}.json").write_text(json.dumps(listing))


main()
