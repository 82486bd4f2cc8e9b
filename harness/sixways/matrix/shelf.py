"""Bytes by key in one SQLite file, within a size limit. Whatever is wrong with it costs only time."""

import contextlib
import sqlite3
import threading
import time
import zlib
from collections.abc import Iterator
from pathlib import Path

_SCHEMA = """
pragma auto_vacuum = full; pragma journal_mode = wal; pragma synchronous = normal;
create table if not exists entries (key text primary key, used real, checksum integer, value blob);
create index if not exists by_use on entries (used);
"""
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


class Shelf:
    def __init__(self, path: Path, limit: int) -> None:
        self._path = path
        self._limit = limit
        self._lock = threading.Lock()
        self._connection: sqlite3.Connection | None = None
        self._used: list[str] = []

    def get(self, key: str) -> bytes | None:
        with self._opened() as database:
            row = database and database.execute("select checksum, value from entries where key = ?", [key]).fetchone()
            if row and isinstance(row[1], bytes) and row[0] == _checksum(key, row[1]):
                self._used.append(key)
                return row[1]
        return None

    def put(self, key: str, value: bytes) -> None:
        with self._opened() as database:
            if database and len(value) < self._limit / 4:
                database.execute(
                    "replace into entries values (?, ?, ?, ?)", [key, time.time(), _checksum(key, value), value]
                )
                if self._size(database) > self._limit:
                    self._trim(database)

    def close(self) -> None:
        with self._opened() as database:
            if database:
                self._trim(database)
                database.close()
                self._connection = None

    def _size(self, database: sqlite3.Connection) -> int:
        return int(
            database.execute("select page_count * page_size from pragma_page_count, pragma_page_size").fetchone()[0]
        )

    def _trim(self, database: sqlite3.Connection) -> None:
        """What was used longest ago goes first."""
        with database:
            database.execute("begin immediate")
            database.executemany(
                "update entries set used = ? where key = ?", [(time.time(), key) for key in self._used]
            )
        self._used = []
        oldest = "select key from entries order by used limit 1 + (select count(*) / 10 from entries)"
        while (
            self._size(database) > self._limit
            and database.execute(f"delete from entries where key in ({oldest})").rowcount
        ):
            pass

    @contextlib.contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection | None]:
        with self._lock, self._forgiving():
            if not self._connection:
                with self._forgiving():
                    self._path.parent.mkdir(parents=True, exist_ok=True)
                    connection = sqlite3.connect(self._path, timeout=10, isolation_level=None, check_same_thread=False)
                    self._connection = connection.executescript(_SCHEMA).connection
            yield self._connection

    @contextlib.contextmanager
    def _forgiving(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            if getattr(error, "sqlite_errorcode", 0) & 255 in _DAMAGE:
                self._connection = None
                for suffix in ("", "-wal", "-shm"):
                    with contextlib.suppress(OSError):
                        Path(f"{self._path}{suffix}").unlink()


def _checksum(key: str, value: bytes) -> int:
    return zlib.crc32(value, zlib.crc32(key.encode()))
