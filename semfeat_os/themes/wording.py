"""Linking words to themes by their spelling: whole names, and the words that names and definitions are made of."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

from semfeat_os.arrays import Floats
from semfeat_os.concepts.lexicon import plain
from semfeat_os.concepts.words import FUNCTION_WORDS
from semfeat_os.gist.grammar import verb_stems
from semfeat_os.knowledge.wordlists import read_sections, singular_forms
from semfeat_os.themes.thesaurus import Thesaurus

_IN_NAME, _IN_DEFINITION = 1.0, 0.5
_PIVOT = 0.5
"""How much of a term's own length divides its weights, and how much the usual length: a long definition says more."""
_LONGEST_NAME = 5
_REMEMBERED = 1 << 15


class ThemeWords:
    def __init__(self, thesaurus: Thesaurus) -> None:
        self._names: defaultdict[tuple[str, ...], list[int]] = defaultdict(list)
        weights = []
        for at, term in enumerate(thesaurus.terms):
            names = (term.name, *term.synonyms)
            for key in dict.fromkeys(tuple(map(singular, plain(name).split())) for name in names):
                self._names[key].append(at)
            own = dict.fromkeys(stems(term.definition), _IN_DEFINITION)
            weights.append(own | dict.fromkeys(stems(" ".join(names)), _IN_NAME))
        counts = Counter(stem for own in weights for stem in own)
        # A short thesaurus says little about which words are common.
        size = max(len(weights), 300)
        self.rarity = {stem: math.log(size / count) / math.log(size) for stem, count in counts.items()}
        """In 0..1, for each stem of the thesaurus."""
        lengths = [math.hypot(*(x * self.rarity[stem] for stem, x in own.items())) for own in weights]
        usual = sum(lengths) / len(lengths) or 1
        postings: defaultdict[str, dict[int, float]] = defaultdict(dict)
        for at, own in enumerate(weights):
            for stem, weight in own.items():
                postings[stem][at] = weight * self.rarity[stem] / (_PIVOT * lengths[at] / usual + 1 - _PIVOT)
        self.postings: dict[str, tuple[NDArray[np.intp], Floats]] = {
            stem: (np.array(list(found)), np.array(list(found.values()), np.float32))
            for stem, found in postings.items()
        }
        """The themes that have each stem, and how much it says of them."""

    def named(self, words: Sequence[str]) -> Iterator[tuple[int, int, int]]:
        """(theme, start, end) for each whole name among the words."""
        forms = list(map(singular, words))
        for start in range(len(forms)):
            for end in range(start + 1, min(start + _LONGEST_NAME, len(forms)) + 1):
                for theme in self._names.get(tuple(forms[start:end]), ()):
                    yield theme, start, end


def stems(text: str) -> list[str]:
    return list(dict.fromkeys(filter(None, map(stem, plain(text).split()))))


@lru_cache(_REMEMBERED)
def singular(word: str) -> str:
    return (singular_forms(word) or [word])[0].removesuffix("e")


@lru_cache(_REMEMBERED)
def stem(word: str) -> str:
    """The same for "ride", "rides" and "riding". Empty for a word that says nothing."""
    one = (singular_forms(word) or [word])[0]
    if len(word) < 3 or word.isdigit() or word in FUNCTION_WORDS or not _empty().isdisjoint([word, one]):
        return ""
    if len(one) > 5 and one.endswith(("ing", "ed")):
        one = verb_stems(one)[0]
    return one[:-1] if len(one) > 3 and one[-1] in ("e", one[-2]) else one


@cache
def _empty() -> frozenset[str]:
    return frozenset(read_sections("wordlists/unlinked")["empty words"])
