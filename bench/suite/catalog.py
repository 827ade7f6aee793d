"""The whole catalog: importing it, starting with it, and every interface to it."""

import io
import json
import tarfile
import time
from functools import partial
from pathlib import Path

from .api import ARGUMENTS
from .process import BOTH_CORES
from .report import row, timed
from .rig import SHARED, Rig, vendor
from .server import Server

ARCHIVE = SHARED / "power-platform-connectors.tar.gz"


def measure(rig: Rig) -> None:
    for name, archive in (
        ("837 connectors", ARCHIVE),
        ("8,370 connectors", _tenfold(rig)),
    ):
        server = rig.start(archive.name + ".data", BOTH_CORES)
        path, key = rig.connect(server)
        timed(f"Importing {name}", partial(server.cli, "catalog", "add", archive))
        timed("Importing them again", partial(server.cli, "catalog", "add", archive))
        if archive == ARCHIVE:
            time.sleep(3)
            row("Idle memory, after the import", f"{server.megabytes():.0f} MB")
        server.stop()

        start = time.perf_counter()
        server = rig.start(archive.name + ".data", BOTH_CORES)
        assert not server.call(path, key, "small", ARGUMENTS)["isError"]
        row(
            "From start to the first call",
            f"{(time.perf_counter() - start) * 1000:.0f} ms",
        )
        timed("The first search", partial(server.rest, "/catalog?q=invoce"))
        timed(
            "A search with a typo", partial(server.rest, "/catalog?q=send+mesage"), 21
        )
        row("Idle memory, after a start and a search", f"{server.megabytes():.0f} MB")
        if archive == ARCHIVE:
            _interfaces(rig, server)
        server.stop()


def _interfaces(rig: Rig, server: Server) -> None:
    github = rig.directory / "github.json"
    github.write_text(json.dumps(vendor("github"), indent=2))
    add = partial(server.cli, "catalog", "add", github, "--name", "github-all")
    timed(f"Importing GitHub's {github.stat().st_size / 1e6:.0f} MB", add)
    timed("A CLI command", partial(server.cli, "connection", "list"), 21)
    gallery = {"freeTextSearch": "*", "pageSize": 100, "skip": 100}
    page = partial(server.post, "/asset-gallery/v1.0/tools", gallery)
    timed("A gallery page of 100 connectors", page, 11)
    for count in (200, 2000):
        file = rig.directory / "apply.json"
        document = rig.document(actions=["small", "large", "write"])
        connections = {f"c{count}-{number}": document for number in range(count)}
        file.write_text(
            json.dumps({"projects": {"default": {"connections": connections}}})
        )
        timed(f"Applying {count:,} connections", partial(server.cli, "apply", file))


def _tenfold(rig: Rig) -> Path:
    """Ten copies, each with other folder names and other titles."""
    path = rig.directory / "tenfold.tar.gz"
    with (
        tarfile.open(ARCHIVE) as source,
        tarfile.open(path, "w:gz", compresslevel=1) as copies,
    ):
        for entry in source:
            parts = entry.name.split("/")
            if len(parts) < 4 or not (file := source.extractfile(entry)):
                continue
            content = file.read()
            for copy in range(10):
                altered = content.replace(b'"title": "', b'"title": "%d ' % copy, 1)
                renamed = tarfile.TarInfo(
                    "/".join([*parts[:2], f"{parts[2]} {copy}", *parts[3:]])
                )
                renamed.size = len(altered)
                copies.addfile(renamed, io.BytesIO(altered))
    return path
