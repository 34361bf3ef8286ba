"""Record ids: deriving them from locations, and noticing repeats."""

import hashlib
import sqlite3

MAX_ID_BYTES = 512


def derived_id(location: str) -> str:
    """The location itself where OpenSearch allows it; otherwise its hash and as much of its end as fits."""
    encoded = location.encode()
    if len(encoded) <= MAX_ID_BYTES:
        return location
    prefix = _digest(location).hex() + "~"
    return prefix + encoded[len(prefix) - MAX_ID_BYTES :].decode(errors="ignore")


def repeat_cause(record_id: str) -> str:
    return f"the id {record_id} was already used by an earlier record; give this one another id"


class Seen:
    """A set of strings in constant memory: SQLite moves an unnamed database to a temporary file past 2 MB."""

    def __init__(self) -> None:
        self._database = sqlite3.connect("", check_same_thread=False)
        self._database.executescript("PRAGMA journal_mode = OFF; CREATE TABLE seen (key PRIMARY KEY) WITHOUT ROWID")

    def add(self, text: str) -> bool:
        """Whether `text` is new."""
        return self._database.execute("INSERT OR IGNORE INTO seen VALUES (?)", (_digest(text),)).rowcount == 1

    def __contains__(self, text: str) -> bool:
        return self._database.execute("SELECT 1 FROM seen WHERE key = ?", (_digest(text),)).fetchone() is not None

    def close(self) -> None:
        self._database.close()


def _digest(text: str) -> bytes:
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=16).digest()
