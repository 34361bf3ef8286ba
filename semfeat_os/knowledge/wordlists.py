"""The plain-text lists in `data/` (`[section]` headings, entries between commas, `#` comments), and English plurals."""

import re
from dataclasses import dataclass
from functools import cache

from semfeat_os.settings import PACKAGE_DATA

_ENDINGS = (("s", ""), ("ies", "y"), ("ses", "s"), ("xes", "x"), ("zes", "z"), ("ches", "ch"), ("shes", "sh"))
_LAST_RESORT_ENDINGS = (("oes", "o"), ("men", "man"))


def read_sections(name: str) -> dict[str, list[str]]:
    """The entries under each heading of `data/NAME.txt`, in the order of the file."""
    sections: dict[str, list[str]] = {}
    entries: list[str] = []
    for line in (PACKAGE_DATA / f"{name}.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            entries = sections.setdefault(line.strip()[1:-1], [])
        elif not line.startswith("#"):
            entries += filter(None, (entry.strip() for entry in line.split(",")))
    return sections


@dataclass(frozen=True, slots=True)
class Entry:
    """`name = word/hint + synonym > broader`, in which all but the name is optional."""

    name: str
    sense: str | None
    """A reference for `WordNet.find`, "-" for no sense at all, or None to leave the choice to the reader."""
    synonyms: tuple[str, ...]
    broader: tuple[str, ...]

    @classmethod
    def parse(cls, text: str) -> "Entry":
        head, *broader = text.split(" > ")
        head, *synonyms = head.split(" + ")
        head, _, sense = head.partition(" = ")
        name, _, hint = head.partition("/")
        return cls(name, sense or (head if hint else None), tuple(synonyms), tuple(broader))


def singular_forms(phrase: str) -> list[str]:
    """What a lower-case phrase could be the plural of, likeliest first; empty if it does not look plural.

    "puppies" gives "puppy" and "puppie"; "field mice" gives "field mouse"; "birds of prey" gives "bird of prey".
    """
    head, of, rest = phrase.partition(" of ")
    before, space, word = head.rpartition(" ")
    return [f"{before}{space}{singular}{of}{rest}" for singular in _singular_words(word)]


def plural_form(phrase: str) -> str:
    """The regular plural of a lower-case phrase."""
    return re.sub(r"(?<=[^aeiou])y$", "ie", re.sub(r"(s|x|ch|sh)$", r"\1e", phrase)) + "s"


def _singular_words(word: str) -> list[str]:
    if word in _irregular():
        return [singular for singular in _irregular()[word] if singular != word]
    if len(word) < 4 or word.endswith("ss"):
        return []
    forms = [word.removesuffix(old) + new for old, new in _ENDINGS + _LAST_RESORT_ENDINGS if word.endswith(old)]
    # "skies" is more often "sky" than "skie", but "ties" is "tie" and "houses" is "house".
    spelled_out = word.endswith(("sses", "xes", "ches", "shes")) or (word.endswith("ies") and len(word) > 4)
    return forms[::-1] if spelled_out else forms


@cache
def _irregular() -> dict[str, list[str]]:
    entries = (entry.split() for section in read_sections("wordlists/plurals").values() for entry in section)
    return {plural: singulars for plural, *singulars in entries}
