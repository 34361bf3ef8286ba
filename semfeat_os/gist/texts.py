"""How well a node's text fits the seeds' names."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping

from semfeat_os.concepts.lexicon import plain
from semfeat_os.concepts.words import FUNCTION_WORDS
from semfeat_os.knowledge.plurals import singular_forms

WordShares = Mapping[str, float]
"""Each word's share of a text. They add up to 1."""

_BACKGROUND = 1e-3


def word_shares(texts: Iterable[str]) -> WordShares:
    words = (word for word in plain(" ".join(texts)).split() if word not in FUNCTION_WORDS)
    counts = Counter((singular_forms(word) or [word])[0] if word.endswith("s") else word for word in words)
    total = counts.total()
    return {word: count / total for word, count in counts.items()}


def text_fit(query: WordShares, text: WordShares) -> tuple[float, float]:
    """Query likelihood and Jensen-Shannon divergence, both from the shared words alone.

    The first is the log likelihood of a query word, half smoothed with a flat background, over that of the background
    alone (Zhai and Lafferty, 2001). The second is in bits: 0 for equal shares, and 1 with no word in common.
    """
    likelihood, divergence = 0.0, 1.0
    for word in sorted(query.keys() & text.keys()):
        p, q = query[word], text[word]
        likelihood += p * math.log1p(q / _BACKGROUND)
        divergence += (p * math.log2(p / (p + q)) + q * math.log2(q / (p + q))) / 2
    return likelihood, divergence
