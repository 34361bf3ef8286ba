"""Which concepts may be put on a photo. Any concept can land as a weak term on a photo of a person.

A concept must pass twice: its sense (`unsafe_synsets`, `is_sensitive_category`) and its name (`is_clean_name`).
"""

import re
from functools import cache

from semfeat_os.knowledge.wordlists import Entry, plural_form, read_sections

_LONGEST_RULE = 3


def is_clean_name(name: str) -> bool:
    """False for a name that is, or holds, a slur, a sexual term, an insult or a guess at who someone is."""
    lower = name.lower().replace("_", " ")
    words = _words(lower)
    return not (
        _fragments("fragments").search(lower)
        or _has_phrase(words, "words")
        or " ".join(words) in _with_plurals("names")
    )


def is_primate_name(name: str) -> bool:
    """True also for "monkey bars", whose words are indexed one by one."""
    lower = name.lower()
    return bool(_fragments("primate fragments").search(lower)) or _has_phrase(_words(lower), "primate words")


def is_sensitive_category(title: str) -> bool:
    """True for a Wikipedia category that holds people, or traits that must not be guessed from a photo."""
    return _has_phrase(_words(title.lower()), "categories")


@cache
def allowed_people() -> dict[str, Entry]:
    """The only concepts that may describe a person, by name."""
    entries = (Entry.parse(text) for section in read_sections("safety/people").values() for text in section)
    return {entry.name: entry for entry in entries}


@cache
def rules() -> dict[str, list[str]]:
    return read_sections("safety/rules")


@cache
def _fragments(section: str) -> re.Pattern[str]:
    return re.compile("|".join(map(re.escape, rules()[section])))


@cache
def _with_plurals(section: str) -> frozenset[str]:
    phrases = (" ".join(_words(phrase)) for phrase in rules()[section])
    return frozenset(form for phrase in phrases for form in (phrase, plural_form(phrase)))


@cache
def _first_words(section: str) -> frozenset[str]:
    return frozenset(phrase.split()[0] for phrase in _with_plurals(section))


def _words(lower: str) -> list[str]:
    return re.findall(r"[^\W_]+", lower)


def _has_phrase(words: list[str], section: str) -> bool:
    listed = _with_plurals(section)
    if _first_words(section).isdisjoint(words):
        return False
    spans = (words[start : start + size] for start in range(len(words)) for size in range(1, _LONGEST_RULE + 1))
    return any(" ".join(span) in listed for span in spans)
