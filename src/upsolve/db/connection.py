"""One shared connection to a trace, whose every failure becomes a message for a person."""

import contextlib
import sqlite3
import threading
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import sqlite_utils

from upsolve.db.migrations import migrations
from upsolve.errors import InputError, TraceError
from upsolve.text import encodable

APPLICATION_ID = int.from_bytes(b"UPSV")
LOCK_WAIT_SECONDS = 15.0
_PASSING_FAULTS = {
    sqlite3.SQLITE_BUSY: "locked by another program",
    sqlite3.SQLITE_FULL: "the disk is full",
    sqlite3.SQLITE_IOERR: "could not be written, perhaps because the disk is full",
}


class Database:
    def __init__(self, path: str | Path, *, create: bool = False) -> None:
        self.path = Path(path).expanduser()
        if self.path.is_dir():
            raise InputError(f"{self.path}: is a folder, not a trace file")
        if not self.path.exists() and not (create and self.path.parent.is_dir()):
            hint = (
                f"the folder {self.path.parent} does not exist" if create else "run `upsolve solve` first, or pass --db"
            )
            raise InputError(f"{self.path}: no such trace; {hint}")
        self._lock = threading.RLock()
        with self._explained():
            self._connection = sqlite3.connect(
                self.path.absolute(), timeout=LOCK_WAIT_SECONDS, isolation_level=None, check_same_thread=False
            )
            try:
                self._prepare(create)
            except BaseException:
                self._connection.close()
                raise

    def _prepare(self, create: bool) -> None:
        """Nothing is written until the file is known to be ours or empty."""
        ((owner, tables),) = self.rows(
            "select application_id, (select count(*) from sqlite_master) from pragma_application_id"
        )
        if owner != APPLICATION_ID and (owner or tables or not create):
            raise InputError(f"{self.path}: not an Upsolve trace, so it was left alone; pass another --db")
        db = sqlite_utils.Database(self._connection, execute_plugins=False)
        applied = {migration.name for migration in migrations.applied(db)}
        known = {migration.name for migration in migrations.pending(sqlite_utils.Database(memory=True))}
        if applied - known:
            raise InputError(f"{self.path}: written by a newer Upsolve; upgrade to open it")
        # FULL: a paid reply must survive a power cut as well as a crash.
        self._connection.executescript(
            "pragma foreign_keys = on; pragma synchronous = full; pragma cache_size = -16000"
        )
        if known - applied:
            self._connection.execute("pragma journal_mode = wal")
            with self.transaction():
                self._connection.execute(f"pragma application_id = {APPLICATION_ID}")
                migrations.apply(db)

    @contextlib.contextmanager
    def transaction(self) -> Iterator[None]:
        with self._lock, self._explained():
            if self._connection.in_transaction:
                yield
                return
            self._connection.execute("begin immediate")
            try:
                yield
                self._connection.commit()
            except BaseException:
                self._connection.rollback()
                raise

    @contextlib.contextmanager
    def snapshot(self) -> Iterator[None]:
        """Reads within it see one state of a trace that another process may be adding to."""
        with self._lock:
            self.rows("begin")
            try:
                yield
            finally:
                self._connection.rollback()

    def rows(self, sql: str, parameters: Sequence[Any] = ()) -> list[Any]:
        """Tuples: the cheapest form, for queries that return many."""
        with self._lock, self._explained():
            return self._connection.execute(sql, [_storable(value) for value in parameters]).fetchall()

    def records(self, sql: str, parameters: Sequence[Any] = ()) -> list[dict[str, Any]]:
        with self._lock, self._explained():
            cursor = self._connection.execute(sql, [_storable(value) for value in parameters])
            names = [column[0] for column in cursor.description]
            return [dict(zip(names, row, strict=True)) for row in cursor]

    def insert(self, table: str, row: Mapping[str, Any], *, if_new: bool = False) -> int:
        sql = f"insert into {table} ({', '.join(row)}) values ({', '.join('?' * len(row))})"
        with self.transaction():
            values = [_storable(value) for value in row.values()]
            return self._connection.execute(sql + " on conflict do nothing" * if_new, values).lastrowid or 0

    def update(self, table: str, row_id: int, changes: Mapping[str, Any]) -> None:
        with self.transaction():
            self.rows(f"update {table} set {' = ?, '.join(changes)} = ? where id = ?", [*changes.values(), row_id])

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if code == sqlite3.SQLITE_NOTADB:
                raise InputError(
                    f"{self.path}: not a SQLite database, so it was left alone; pass another --db"
                ) from None
            if cause := _PASSING_FAULTS.get(code):
                then = "What is recorded is safe: once that is mended, use `upsolve resume` or the same command"
                raise TraceError(f"{self.path}: {cause}. {then}") from None
            raise TraceError(f"{self.path}: {error}") from None

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _storable(value: Any) -> Any:
    return encodable(value) if isinstance(value, str) else value
