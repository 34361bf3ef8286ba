"""A thesaurus's terms in a model's space. This is done once, so that no record needs the text tower."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from semfeat_os.arrays import Floats, unit
from semfeat_os.concepts.lexicon import prompt
from semfeat_os.records import Progress
from semfeat_os.themes.thesaurus import Term, Thesaurus

_STEP = 64


def embedded(thesaurus: Thesaurus, encode: Callable[[Sequence[str]], Floats], progress: Progress) -> Thesaurus:
    """Each term is the mean of its name as a photo's subject, and of its name with what explains it."""
    parts, count = [], len(thesaurus.terms)
    for start in range(0, count, _STEP):
        terms = thesaurus.terms[start : start + _STEP]
        explained = [_explained(term, thesaurus.lineage(at)) for at, term in enumerate(terms, start)]
        parts.append(unit(encode([prompt(term.name) for term in terms]) + encode(explained)))
        progress("Embedding the thesaurus", start + len(terms), count)
    return replace(thesaurus, embeddings=np.concatenate(parts))


def _explained(term: Term, lineage: Sequence[str]) -> str:
    explanation = term.definition or ", ".join([*term.synonyms, *lineage[-2:-1]])
    return f"{term.name}: {explanation}" if explanation else term.name
