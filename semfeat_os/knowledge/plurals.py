"""English plurals, with no dictionary: callers keep the candidates that they know."""

import re
from functools import cache

from semfeat_os.knowledge.wordlists import read_sections

_ENDINGS = (("s", ""), ("ies", "y"), ("ses", "s"), ("xes", "x"), ("zes", "z"), ("ches", "ch"), ("shes", "sh"))
_LAST_RESORT_ENDINGS = (("oes", "o"), ("men", "man"))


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
