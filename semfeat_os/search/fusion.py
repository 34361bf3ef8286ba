"""The text side of linear fusion: BM25 on the record's own words."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from semfeat_os.concepts.lexicon import plain
from semfeat_os.concepts.words import FUNCTION_WORDS
from semfeat_os.records import Json
from semfeat_os.search.scoring import ANSWER, BM25_WEIGHT, EXACT
from semfeat_os.store.index import StoredIndex

WORD = "word:"
"""The start of each text clause's name."""
ALL_WORDS = "(all words)"

_MAX_WORDS = 32
_ORDINARY_NUMBER = re.compile(r"\d{1,5}|\d+(st|nd|rd|th|s|[:.]\d\d([ap]m)?|(-[a-z]{3,})+)")


@dataclass(frozen=True)
class Words:
    """A query's text against the records' own. It only ever goes into `multi_match`, which has no syntax."""

    text: str
    words: Sequence[str]
    """Without function words."""
    fields: Sequence[str]
    exact_fields: Sequence[str]
    """The same fields without stemming, where the index has them so."""
    is_name: bool = False
    identified: Json | None = None
    """The records whose id or file name the text is."""
    translation: str = ""
    """The concept that a foreign word means, which a record's text may have instead."""

    @classmethod
    def from_text(cls, text: str, stored: StoredIndex) -> "Words":
        tokens = dict.fromkeys(token.strip(".,;:!?\"'()[]") for token in text.split())
        words = [token for token in tokens if plain(token) and plain(token) not in FUNCTION_WORDS]
        fields = stored.settings.search_fields
        exact = [f"{name}.exact" if stored.field(f"{name}.exact") else name for name in fields]
        return cls(text, words[:_MAX_WORDS], fields, exact)

    def all_present(self) -> list[Json]:
        """The condition that a record has every word, or none if there is no word to have."""
        if not (required := [_phrase(word, self.fields) for word in self.words if self.fields]):
            return []
        typed = {"bool": {"filter": required}}
        return [{"bool": {"should": [typed, _phrase(self.translation, self.fields)]}} if self.translation else typed]

    def phrase(self) -> Json:
        return _phrase(self.text, self.exact_fields)

    def conditions(self) -> list[Json]:
        """By any of these, a record matches whatever its picture shows, and even if it has no concepts yet."""
        return [*self.all_present(), *self._exact().values()]

    def clauses(self, weight: float) -> list[Json]:
        """Named `should` clauses."""
        if not (self.text and weight):
            return []

        def bonus(name: str, condition: Json, score: float) -> Json:
            return {"constant_score": {"filter": condition, "boost": score * weight, "_name": f"{WORD}{name}"}}

        boost, words = BM25_WEIGHT * weight, filter(None, [*self.words, self.translation] if self.fields else [])
        clauses = [_phrase(word, self.fields, boost=boost, _name=f"{WORD}{word}") for word in words]
        clauses += [bonus(ALL_WORDS, condition, ANSWER) for condition in self.all_present()]
        return clauses + [bonus(name, condition, EXACT) for name, condition in self._exact().items()]

    def _exact(self) -> dict[str, Json]:
        codes = (word for word in self.words if is_code(word) and word != self.text and self.fields)
        exact = {f"(exact code {word})": _phrase(word, self.exact_fields) for word in codes}
        exact |= {"(exact phrase)": self.phrase()} if self.is_name else {}
        return exact | ({"(id or file name)": self.identified} if self.identified else {})


def is_code(word: str) -> bool:
    """True for "AB-1234", and false for "1999", "4x4", "100th" and "12-year-old"."""
    return len(word) >= 5 and sum(map(str.isdigit, word)) >= 2 and not _ORDINARY_NUMBER.fullmatch(word)


def _phrase(query: str, fields: Sequence[str], **extra: object) -> Json:
    return {"multi_match": {"query": query, "fields": list(fields), "type": "phrase", "lenient": True, **extra}}
