"""Asking for broad words by label.

"Animal" or "child" fits so many photos that none fits it unusually well, and the cut-off would drop them all. The
labels know better, since they add up the votes of every narrower concept.
"""

from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain

from semfeat_os.concepts.lexicon import Lexicon, plain
from semfeat_os.concepts.words import FUNCTION_WORDS
from semfeat_os.records import Json
from semfeat_os.schema.keywords import has_keyword
from semfeat_os.schema.settings import IndexSettings
from semfeat_os.search.probes import ANSWER

_BROAD = 110
"""A concept with this many narrower ones is an answer by its label alone."""
_MAX_WORDS = 4


@dataclass(frozen=True)
class LabelBonus:
    """What a record with all of these labels gains."""

    labels: tuple[str, ...]
    score: float
    condition: Json

    def clause(self) -> Json:
        return {"constant_score": {"filter": self.condition, "boost": self.score}}


def label_bonus(settings: IndexSettings, lexicon: Lexicon, text: str, weight: float) -> list[LabelBonus]:
    """At most one, where the text is a broad concept or each of its few words is."""
    whole = lexicon.find(text)
    if whole is not None and lexicon.columns["kind"][whole] != "phrase":
        found: list[int | None] = [whole]
    else:
        found = [lexicon.find(word) for word in plain(text).split() if word not in FUNCTION_WORDS]
    positions = [at for at in found if at is not None]
    if not 0 < len(positions) == len(found) <= _MAX_WORDS:
        return []
    names = tuple(dict.fromkeys(lexicon.names[at] for at in positions))
    breadth = min(_narrower(lexicon)[name] for name in names)
    score = round(weight * ANSWER * min(1, breadth / _BROAD), 3)
    condition = {"bool": {"filter": [has_keyword(settings, "labels", name) for name in names]}}
    return [LabelBonus(names, score, condition)] if score else []


@lru_cache(4)
def _narrower(lexicon: Lexicon) -> Counter[str]:
    return Counter(chain.from_iterable(lexicon.columns["broader"]))
