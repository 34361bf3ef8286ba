"""Record ids: deriving them from locations, without any secret, and noticing repeats."""

import hashlib
import sqlite3

from semfeat_os.records import Picture
from semfeat_os.sources.urls import clean_url

MAX_ID_BYTES = 512


def derived_id(location: str) -> str:
    """The location itself where OpenSearch allows it; otherwise its hash and as much of its end as fits."""
    encoded = location.encode()
    if len(encoded) <= MAX_ID_BYTES:
        return location
    prefix = _digest(location).hex() + "~"
    return prefix + encoded[len(prefix) - MAX_ID_BYTES :].decode(errors="ignore")


def picture_id(picture: Picture) -> str:
    """The id of a record that is given none. A URL's location may have lost what tells it from others."""
    doubtful = getattr(picture, "doubtful", "")
    return marked_id(picture.location, _digest(doubtful).hex()[:14]) if doubtful else derived_id(picture.location)


def marked_id(location: str, mark: str) -> str:
    """The id of one of several pictures at a URL. No location has a fragment, so it is no other's."""
    return derived_id(f"{location}#{mark}")


def repeat_cause(record_id: str) -> str:
    return f"the id {record_id} was already used by an earlier record; give this one another id"


class StringSet:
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


def is_url(location: str) -> bool:
    return location[:8].lower().startswith(("http://", "https://"))


def without_secrets(url: str) -> str:
    return clean_url(url).location
