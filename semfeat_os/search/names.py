"""Whether a text names something exactly: a person or a place, a record's id, or its file."""

import re

import orjson

from semfeat_os.cluster.failures import RequestRefused
from semfeat_os.concepts.lexicon import plain
from semfeat_os.concepts.words import FUNCTION_WORDS
from semfeat_os.records import Json
from semfeat_os.search.builder import SAME_COPIES
from semfeat_os.search.fusion import Words, is_code
from semfeat_os.store.index import StoredIndex

_NAME_WORDS = 4
_SAMPLE = 10
_MOST_FILES = 1_000
_FILE = re.compile(r".+\.[a-z][a-z\d]{1,3}|\S*(\d\S*[_a-z-]|[_a-z-]\S*\d|_)\S*|\d{4,}", re.IGNORECASE)


def is_name(stored: StoredIndex, words: Words, concept: int | None) -> bool:
    """Whether a record that has exactly this text is surely meant. One with "dog", "beautiful" or "5" is not."""
    text, parts = words.text, words.text.split()
    if not words.fields or not parts:
        return False
    titled = all(part[0].isupper() or not part[0].isalpha() for part in words.words or parts) and text != text.lower()
    if concept is not None:
        return stored.bank.lexicon.columns["kind"][concept] == "place" or (len(words.words) > 1 and titled)
    if len(parts) == 1 and not text.isalpha():
        return is_code(text) or not text.isdigit()
    if titled and len(parts) > 1:
        return True
    if len(parts) > _NAME_WORDS or plain(text) in FUNCTION_WORDS or not words.words:
        return False
    capitals, small = _spellings(stored, words)
    return capitals > small or (titled and not small)


def _spellings(stored: StoredIndex, words: Words) -> tuple[int, int]:
    """How often some records write the text with capitals that no sentence's start explains, and without any."""
    body = {"query": words.phrase(), "size": _SAMPLE, "_source": {"excludes": ["semfeat"]}, "track_total_hits": False}
    hits = stored.cluster.search(stored.name, body, SAME_COPIES)["hits"]["hits"]
    own = orjson.dumps([hit.get("_source") for hit in hits], default=str).decode()
    found = re.findall(rf"(\w,? )?\b({re.escape(words.text)})\b", own, re.IGNORECASE)
    capitals = sum(text.split()[-1][0].isupper() and bool(before or " " in text) for before, text in found)
    return capitals, sum(text.islower() for _, text in found)


def identified(stored: StoredIndex, text: str) -> Json:
    """The records with this id, or with a file of this name."""
    ids = [text]
    field = stored.settings.image_field
    field = next((x for x in (field, f"{field}.keyword") if (stored.field(x) or {}).get("type") == "keyword"), "")
    if field and _FILE.fullmatch(text):
        name = re.sub(r"[*?\\]", r"\\\g<0>", text)
        patterns = (f"{folder}{name}{ending}" for folder in ("", "*/", "*\\\\") for ending in ("", ".???", ".????"))
        should = [{"wildcard": {field: {"value": each, "case_insensitive": True}}} for each in patterns]
        body = {"query": {"bool": {"should": should}}, "size": _MOST_FILES, "_source": False}
        try:
            ids += [hit["_id"] for hit in stored.cluster.search(stored.name, body, SAME_COPIES)["hits"]["hits"]]
        except RequestRefused as error:
            if error.status != 400:
                raise
    return {"ids": {"values": ids}}
