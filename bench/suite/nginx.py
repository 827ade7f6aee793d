"""nginx as the upstream, and as the plain proxy that is the yardstick."""

import json
import subprocess
import urllib.request
from pathlib import Path

from .api import REPLIES
from .process import LOAD_CORE, SERVER_CORE, Process, free_port

TOKENS = {"access_token": "0123456789abcdef0123456789abcdef", "expires_in": 86400}


class Nginx(Process):
    def __init__(self, directory: Path, port: int, core: int, http: str) -> None:
        configuration = directory / f"nginx-{port}.conf"
        configuration.write_text(f"""
            daemon off; master_process off; pid {directory}/nginx-{port}.pid;
            events {{ worker_connections 4096; }}
            http {{
                access_log off; keepalive_requests 1000000000; client_max_body_size 32m;
                default_type application/json; {http}
            }}""")
        command = ["nginx", "-e", "stderr", "-c", str(configuration)]
        super().__init__(command, port, [core])


class Upstream(Nginx):
    def __init__(self, directory: Path) -> None:
        port, tls_port, http2_port = free_port(), free_port(), free_port()
        self.tls_url = f"https://localhost:{tls_port}"
        self.http2_url = f"https://localhost:{http2_port}"
        self.authority = _certify(directory)
        for name, reply in REPLIES.items():
            (directory / name).write_text(reply)
        small = REPLIES["small"].replace("\\", "\\\\")
        http = f"""
            open_file_cache max=10; sendfile on;
            server {{
                listen 127.0.0.1:{port}; listen 127.0.0.1:{tls_port} ssl;
                listen 127.0.0.1:{http2_port} ssl http2; root {directory};
                ssl_certificate {directory}/leaf.pem; ssl_certificate_key {directory}/leaf.key;
                location / {{ return 200 '{small}'; }}
                location /large/ {{ try_files /large =404; }}
                location /huge/ {{ try_files /huge =404; }}
                # nginx refuses to answer a POST with a file, but not with an error page.
                location /subscriptions/ {{ error_page 418 =200 /azure; return 418; }}
                location = /azure {{ open_file_cache off; }}
                location = /token {{ return 200 '{json.dumps(TOKENS)}'; }}
                location = /status {{ stub_status; }}
            }}"""
        super().__init__(directory, port, LOAD_CORE, http)

    def requests_served(self) -> int:
        with urllib.request.urlopen(f"{self.url}/status") as status:
            return int(status.read().splitlines()[2].split()[2])


def proxy(directory: Path, upstream: Upstream) -> Nginx:
    port = free_port()
    http = f"""
        upstream api {{
            server 127.0.0.1:{upstream.port}; keepalive 64; keepalive_requests 1000000000;
        }}
        server {{
            listen 127.0.0.1:{port};
            location / {{
                proxy_pass http://api; proxy_http_version 1.1; proxy_set_header Connection "";
                proxy_buffer_size 64k; proxy_buffers 8 64k;
            }}
        }}"""
    return Nginx(directory, port, SERVER_CORE, http)


def _certify(directory: Path) -> Path:
    """Makes a certificate for localhost, and gives that of its authority."""
    new = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc"
    leaf = "-CA ca.pem -CAkey ca.key -addext subjectAltName=DNS:localhost"
    leaf += " -addext basicConstraints=CA:FALSE"
    for command in (
        f"{new} -subj /CN=Bench -keyout ca.key -out ca.pem",
        f"{new} -subj /CN=localhost -keyout leaf.key -out leaf.pem {leaf}",
    ):
        subprocess.run(command.split(), cwd=directory, check=True, capture_output=True)
    return directory / "ca.pem"
