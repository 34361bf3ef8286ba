"""Record ids: deriving them from locations, without any secret, and noticing repeats."""

import hashlib
import re
import sqlite3
from urllib.parse import unquote

MAX_ID_BYTES = 512

_SECRET = re.compile(
    r"(x-amz-|x-goog-|x-oss-(?!process)|oauth_).*|.*(signature|token|secret|password|credential|api[-_]?key)"
    r"|sig|hmac|jwt|auth|auth_key|authorization|access_?key|awsaccesskeyid|ossaccesskeyid|googleaccessid"
)
# Not secret, but renewed with each signature, which would give the same picture a new id.
_SIGNING = re.compile(r"expires|policy|key-pair-id|keyname|s[eprtv]|s[ir]p|spr|srt|ss|si|sk(oid|tid|[tesv])")


def derived_id(location: str) -> str:
    """The location itself where OpenSearch allows it; otherwise its hash and as much of its end as fits."""
    encoded = location.encode()
    if len(encoded) <= MAX_ID_BYTES:
        return location
    prefix = _digest(location).hex() + "~"
    return prefix + encoded[len(prefix) - MAX_ID_BYTES :].decode(errors="ignore")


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
    """The URL without its user and password, its fragment, and the parameters that sign or authorise it."""
    address, _, query = re.sub(r"^([^/]*//)[^/?#]*@", r"\1", url).partition("#")[0].partition("?")
    if not query:
        return address
    parameters = [(unquote(part.partition("=")[0]).lower(), part) for part in query.split("&")]
    # `key` often names the object, so only Google's API keys count.
    kept = [(name, part) for name, part in parameters if not (_SECRET.fullmatch(name) or part.startswith("key=AIza"))]
    if len(kept) < len(parameters):
        kept = [(name, part) for name, part in kept if not _SIGNING.fullmatch(name)]
    return f"{address}?{'&'.join(part for _, part in kept)}" if kept else address
