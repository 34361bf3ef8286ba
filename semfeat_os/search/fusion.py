"""The text side of linear fusion: BM25 on the record's own words."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from semfeat_os.concepts.lexicon import plain
from semfeat_os.concepts.words import FUNCTION_WORDS
from semfeat_os.records import Json
from semfeat_os.search.probes import ANSWER
from semfeat_os.store.index import StoredIndex

BM25_WEIGHT = 0.13
EXACT = 100.0
"""More than any picture scores, so that an exact name or code comes first."""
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

    @classmethod
    def from_text(cls, text: str, stored: StoredIndex) -> "Words":
        tokens = dict.fromkeys(token.strip(".,;:!?\"'()[]") for token in text.split())
        words = [token for token in tokens if plain(token) and plain(token) not in FUNCTION_WORDS]
        fields = stored.settings.search_fields
        exact = [f"{name}.exact" if stored.field(f"{name}.exact") else name for name in fields]
        return cls(text, words[:_MAX_WORDS], fields, exact)

    def all_present(self) -> list[Json]:
        """The condition that a record has every word, or none if there is no word to have."""
        required = [_phrase(word, self.fields) for word in self.words if self.fields]
        return [{"bool": {"filter": required}}] if required else []

    def clauses(self, weight: float, may_be_name: bool) -> list[Json]:
        """Named `should` clauses."""
        if not (self.text and self.fields and weight):
            return []

        def bonus(name: str, condition: Json, score: float) -> Json:
            return {"constant_score": {"filter": condition, "boost": score * weight, "_name": f"{WORD}{name}"}}

        boost = BM25_WEIGHT * weight
        clauses = [_phrase(word, self.fields, boost=boost, _name=f"{WORD}{word}") for word in self.words]
        # A record that has every word is an answer, whatever its picture shows and even if it has no concepts yet.
        clauses += [bonus(ALL_WORDS, condition, ANSWER) for condition in self.all_present()]
        if may_be_name:
            clauses.append(bonus("(exact phrase)", _phrase(self.text, self.exact_fields), EXACT))
        codes = [word for word in self.words if is_code(word) and word != self.text]
        return clauses + [bonus(f"(exact code {word})", _phrase(word, self.exact_fields), EXACT) for word in codes]


def is_code(word: str) -> bool:
    """True for "AB-1234", and false for "1999", "4x4", "100th" and "12-year-old"."""
    return len(word) >= 5 and sum(map(str.isdigit, word)) >= 2 and not _ORDINARY_NUMBER.fullmatch(word)


def _phrase(query: str, fields: Sequence[str], **extra: object) -> Json:
    return {"multi_match": {"query": query, "fields": list(fields), "type": "phrase", "lenient": True, **extra}}
