"""Installs real MCP servers in FOLDER, and saves the tools and README of each in FOLDER/lists.

    sudo /usr/bin/python3 list_tools.py FOLDER

They are other people's programs, so each runs as `nobody`, with no network.
"""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

PACKAGES = Path(__file__).parents[1] / "tests/data/servers.packages"
CONFINED = (
    "unshare --net setpriv --reuid=nobody --regid=nogroup --clear-groups timeout 60"
)
#: Many servers start only with a credential and an address, though listing uses neither.
SECRETS = """AIRTABLE_API_KEY AMAP_MAPS_API_KEY BRAVE_API_KEY CHANNEL_ACCESS_TOKEN DATADOG_API_KEY
    DATADOG_APP_KEY DEEPL_API_KEY ES_API_KEY FIRECRAWL_API_KEY GOOGLE_MAPS_API_KEY MINIMAX_API_KEY
    PRIVATE_APP_ACCESS_TOKEN RESEND_API_KEY SLACK_BOT_TOKEN SLACK_TEAM_ID TRELLO_API_KEY TRELLO_TOKEN
    VARIFLIGHT_API_KEY X_VARIFLIGHT_KEY XERO_CLIENT_ID XERO_CLIENT_SECRET"""
ADDRESSES = "ES_URL MINIMAX_API_HOST PROMETHEUS_URL"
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
    folder = Path(sys.argv[1]).resolve()
    home, lists = folder / "home", folder / "lists"
    for made in (home, lists):
        made.mkdir(parents=True, exist_ok=True)
    home.chmod(0o777)
    lines = PACKAGES.read_text().splitlines()
    servers = [line.split() for line in lines if not line.startswith("#")]
    packages = [package for _, package, *_ in servers]
    npm = ["npm", "install", "--ignore-scripts", "--legacy-peer-deps", "--no-audit"]
    pip = [f"{folder}/py/bin/pip", "install", "--quiet", "--only-binary=:all:"]
    for step in (
        npm + ["--prefix", str(folder)] + [it for it in packages if "==" not in it],
        [sys.executable, "-m", "venv", f"{folder}/py"],
        pip + [it for it in packages if "==" in it],
    ):
        subprocess.run(step, check=True)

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
