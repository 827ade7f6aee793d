"""A long audit, written into the store far faster than calls could fill it."""

import sqlite3
import time
from contextlib import closing

from .load import Load
from .server import Server

#: As many calls as a busy server commits together.
BATCH = 1000


def fill(server: Server, count: int, calls: Load) -> None:
    """Ten calls a second up to now. A moment of real `calls` has the server index them."""
    now = int(time.time() * 1000)
    rows = (
        (last, now - (count - last) * 100, _batch(last))
        for last in range(BATCH, count + 1, BATCH)
    )
    server.sql(f"DELETE FROM audit; UPDATE audit_head SET last_id = {count}")
    with closing(sqlite3.connect(server.data_dir / "connectory.db", 60)) as store:
        with store:
            store.executemany("INSERT INTO audit_batches VALUES (?, ?, ?)", rows)
            store.execute("UPDATE audit_head SET longest_delay = ?", [BATCH * 100])
        calls.run(1)
        indexed = "SELECT indexed_below FROM audit_index_head"
        while store.execute(indexed).fetchone()[0] < count - 2**14:
            time.sleep(0.1)


def _batch(last: int) -> bytes:
    """The format of `audit/batch.rs`."""
    texts: dict[str, bytes] = {}
    calls = []
    for n in range(last - BATCH + 1, last + 1):
        outcome = "ok" if n % 1000 else "timeout"
        user, target, tool = f"user{n % 997}", f"c{n % 53}", f"tool{n % 101}"
        calls += [_varint(2 * (last - n) * 100), _varint(2 * 900)]
        for name in ("default", user, "key", target, tool, outcome, ""):
            if name not in texts:
                texts[name] = _varint(len(texts))
            calls.append(texts[name])
        calls.append(b"\0")
    names = (_varint(len(name)) + name.encode() for name in texts)
    return b"".join([_varint(len(texts)), *names, _varint(BATCH), *calls])


def _varint(number: int) -> bytes:
    if number < 0x80:
        return bytes([number])
    return bytes([number & 0x7F | 0x80]) + _varint(number >> 7)
