"""Concepts as plain text, so that `match` and `more_like_this` rank pictures with no client code."""

from collections.abc import Mapping
from functools import lru_cache

from semfeat_os.concepts.lexicon import Lexicon, plain
from semfeat_os.concepts.semfeat import Semfeat

_FUNCTION_WORDS = """a an the and or of in on at to is are was were be been by for from with as into it its this that
these those his her their there some while who has have"""
FUNCTION_WORDS = frozenset(_FUNCTION_WORDS.split())

_REPEATS = 12
_LABEL_REPEATS = 4
_PART = 0.3
_SYNONYM = 0.7
_SURE = 1.0


class Wording:
    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self._tokens = lru_cache(None)(self._tokens_of)

    def text(self, semfeat: Semfeat, extra: Mapping[str, float]) -> str:
        """Each word repeated by its weight. `extra` holds further names with strengths in 0..1."""
        weights = list(semfeat.terms.values())
        low, high = (weights[-1] * 0.95, weights[0]) if weights else (0, 1)
        strengths = {name: (weight - low) / (high - low) for name, weight in semfeat.terms.items()}
        for name, share in (*semfeat.votes.items(), *extra.items()):
            strengths[name] = strengths.get(name, 0) + _SURE * share
        words: dict[str, float] = {}
        for name, strength in strengths.items():
            for word, factor in self._tokens(name):
                words[word] = max(words.get(word, 0), strength * factor)
        return "".join(f"{word} " * round(_REPEATS * strength) for word, strength in words.items()).rstrip()

    def label_text(self, labels: Mapping[str, float]) -> str:
        """Only the confident concepts, with strengths in 0..1. Excluding one of these words drops no faint trace."""
        return " ".join(
            word
            for name, share in labels.items()
            for word, factor in self._tokens(name)
            for _ in range(round(_LABEL_REPEATS * share * factor) or int(word in name.split()))
        )

    def _tokens_of(self, name: str) -> list[tuple[str, float]]:
        at = self._lexicon.positions.get(name)
        synonyms = [] if at is None else self._lexicon.columns["synonyms"][at]
        tokens = []
        for phrase, factor in [(name, 1.0), *((synonym, _SYNONYM) for synonym in synonyms)]:
            words = [word for word in plain(phrase).split() if word not in FUNCTION_WORDS]
            tokens += [(word, factor * (1 if len(words) == 1 else _PART)) for word in words]
        return tokens
