"""A .brain file: messages in SQLite, and nothing that is derived from their words.

Only SQLite may open one. Closing any other handle on it would drop this process's locks.
"""

import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from typing import Any, NamedTuple

from markovtext._support.paths import StrPath
from markovtext._support.writing import target_of
from markovtext.errors import MarkovTextError
from markovtext.sources.documents import Document, Record
from markovtext.sources.names import speaker_key

VERSION = 1
_APPLICATION = int.from_bytes(b"MKVB")
_PATIENCE = 60  # seconds to wait for another process

_SCHEMA = (
    """CREATE TABLE messages (
        number INTEGER PRIMARY KEY AUTOINCREMENT,  -- never used twice; an edit gets a new one
        id NOT NULL UNIQUE,  -- the caller's text, or else a hash of the speaker and the message
        speaker TEXT NOT NULL,
        voice TEXT NOT NULL,  -- the speaker, as names are compared
        gist INTEGER NOT NULL,  -- a hash that repeats share
        text TEXT NOT NULL
    )""",
    "CREATE INDEX repeats ON messages (gist)",
    "CREATE TABLE removals (made INTEGER NOT NULL, scrubbed INTEGER NOT NULL)",
    "INSERT INTO removals VALUES (0, 0)",
    "CREATE TRIGGER tally AFTER DELETE ON messages BEGIN UPDATE removals SET made = made + 1; END",
    f"PRAGMA application_id = {_APPLICATION}",
    f"PRAGMA user_version = {VERSION}",
)
_FIRST_OF_EACH = """
    SELECT text, number, speaker FROM messages AS own
    WHERE number > :after AND (:voice IS NULL OR voice = :voice) AND NOT EXISTS (
        SELECT 1 FROM messages
        WHERE gist = own.gist AND number < own.number AND (:voice IS NULL OR voice = :voice)
    ) ORDER BY number"""
_ADVICE = {
    sqlite3.SQLITE_BUSY: "Another program is holding it. Close that, and try again",
    sqlite3.SQLITE_NOTADB: "It is no brain, and was left as it is. Choose another name",
    sqlite3.SQLITE_CORRUPT: "Restore it from a copy, or learn the messages into a new brain",
}


class Message(NamedTuple):
    id: str | int
    speaker: str
    voice: str
    gist: int
    text: str


class BrainFile:
    """For one thread at a time. All but `scrub` and `close` belong inside a `transaction`."""

    def __init__(self, path: StrPath, create: bool) -> None:
        self._path, target = path, target_of(path)
        if not (create or target.exists()):
            raise MarkovTextError(f"there is no brain {path}. `markovtext learn` makes one.")
        with self._explained():
            self._db = sqlite3.connect(
                f"{target.as_uri()}?mode={'rwc' if create else 'rw'}",
                _PATIENCE,
                isolation_level=None,
                check_same_thread=False,
                uri=True,
            )
            try:
                self._prepare(create)
            except BaseException:
                self.close()
                raise

    def close(self) -> None:
        self._db.close()

    @contextmanager
    def transaction(self, writing: bool = False) -> Iterator[None]:
        with self._explained(), self._db:
            self._db.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
            yield

    def progress(self) -> tuple[int, int]:
        """The last message's number, and the removals so far. Any change shows in these."""
        last, removals = self._row("SELECT (SELECT max(number) FROM messages), made FROM removals")
        return last or 0, removals

    def count(self, up_to: int, voice: str | None = None) -> int:
        query = "SELECT count(*) FROM messages WHERE number <= ? AND voice = coalesce(?, voice)"
        return int(self._row(query, up_to, voice)[0])

    def records(self, voice: str | None, after: int = 0) -> Iterator[Record]:
        """The messages that count: of repeats, the first. A record's line is its number."""
        return map(Record._make, self._db.execute(_FIRST_OF_EACH, {"voice": voice, "after": after}))

    def speakers(self) -> list[str]:
        query = "SELECT min(speaker) FROM messages GROUP BY voice ORDER BY count(*) DESC"
        return [name for (name,) in self._db.execute(query) if name]

    def has(self, gist: int) -> bool:
        return self._row("SELECT 1 FROM messages WHERE gist = ?", gist) is not None

    def find(self, id: str) -> Message | None:
        row = self._row("SELECT id, speaker, voice, gist, text FROM messages WHERE id = ?", id)
        return row and Message(*row)

    def add(self, messages: Iterable[Message]) -> int:
        """How many had an id that was new."""
        query = "INSERT OR IGNORE INTO messages VALUES (NULL, ?, ?, ?, ?, ?)"
        return self._db.executemany(query, messages).rowcount

    def remove(
        self, id: str | None, voice: str | None = None, fits: Callable[[str], bool] | None = None
    ) -> int:
        """Those that meet all that is given, of which there must be something."""
        self._db.create_function("fits", 1, fits)
        asked = {"id = ?": id, "voice = ?": voice, "fits(text) = ?": fits and True}
        tests = {test: value for test, value in asked.items() if value is not None}
        query = f"DELETE FROM messages WHERE {' AND '.join(tests)}"
        return self._db.execute(query, [*tests.values()]).rowcount

    def scrub(self) -> None:
        """Leave no byte of what was removed, even by a process that was killed before this step.

        SQLite's secure_delete misses the copies that a row leaves when it moves between pages.
        """
        with self._explained():
            made, scrubbed = self._row("SELECT made, scrubbed FROM removals")
            if made > scrubbed:
                self._db.execute("VACUUM")
                self._insist("PRAGMA wal_checkpoint(TRUNCATE)")
                self._db.execute("UPDATE removals SET scrubbed = max(scrubbed, ?)", [made])

    def _prepare(self, create: bool) -> None:
        # With a write-ahead log, NORMAL survives a kill, and a power cut leaves the file sound.
        for setting in ("synchronous = NORMAL", "secure_delete = ON", "temp_store = MEMORY"):
            self._db.execute(f"PRAGMA {setting}")
        blank = "SELECT count(*) = 0 FROM sqlite_master"
        if create and self._row(blank)[0]:
            self._insist("PRAGMA journal_mode = WAL")
            with self.transaction(writing=True):
                for statement in _SCHEMA * self._row(blank)[0]:  # unless another was quicker
                    self._db.execute(statement)
        if self._row("PRAGMA application_id") != (_APPLICATION,):
            raise MarkovTextError(
                f"{self._path} is no brain, and was left as it is. Choose another name."
            )
        if (version := self._row("PRAGMA user_version")[0]) > VERSION:
            raise MarkovTextError(
                f"{self._path} is a brain of version {version}, and this markovtext reads up to "
                f"version {VERSION}. Upgrade markovtext."
            )

    def _insist(self, pragma: str) -> None:
        """For the two steps at which SQLite does not always wait for another process."""
        deadline = time.monotonic() + _PATIENCE
        while time.monotonic() < deadline:
            try:
                if self._row(pragma)[0] != 1:  # which a checkpoint gives for "busy"
                    return
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY:
                    raise
            time.sleep(0.01)
        raise MarkovTextError(f"cannot finish with {self._path}. {_ADVICE[sqlite3.SQLITE_BUSY]}.")

    def _row(self, query: str, *values: object) -> Any:
        return self._db.execute(query, values).fetchone()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.ProgrammingError as error:
            raise MarkovTextError(f"{self._path} was closed. Open it again.") from error
        except sqlite3.Error as error:
            usual = "Check that its folder exists, may be written to and has room"
            advice = _ADVICE.get(getattr(error, "sqlite_errorcode", 0) & 0xFF, usual)
            raise MarkovTextError(f"cannot use {self._path}: {error}. {advice}.") from error


def read_brain(path: StrPath, name: str, speaker: str | None) -> Document:
    with closing(BrainFile(path, create=False)) as file, file.transaction():
        # For a speaker who is unknown, everyone is read, so that the error can list them.
        records = [*file.records(speaker and speaker_key(speaker))] or [*file.records(None)]
    return Document(name, "brain", records, options=["speaker"], personal=True)
