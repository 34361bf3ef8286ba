"""Finding the phrases in tags and captions that a knowledge base may know."""

import re
from collections.abc import Callable, Iterator
from functools import cache

from semfeat_os.concepts.words import FUNCTION_WORDS
from semfeat_os.knowledge.wordlists import read_sections

LONGEST_PHRASE = 4
_CLAUSE_END = re.compile(r"[,;:!?|/()\[\]\"\n]|\.\s")
_WORD = re.compile(r"[^\W_]+(?:['’.][^\W_]+)*")
_POSSESSIVE = re.compile(r"['’]s$")


def mentions(text: str, known: Callable[[str], object]) -> Iterator[tuple[str, bool]]:
    """The longest known phrases, left to right, each with whether it stands alone, as a tag does."""
    for clause in _CLAUSE_END.split(text.lower()):
        words = _WORD.findall(clause)
        start = 0
        while start < len(words):
            for end in range(min(start + LONGEST_PHRASE, len(words)), start, -1):
                phrase = _POSSESSIVE.sub("", " ".join(words[start:end]))
                if _may_name(phrase) and known(phrase):
                    yield phrase, end - start == len(words)
                    break
            start = end


def _may_name(phrase: str) -> bool:
    words = phrase.split()
    return (
        len(phrase) > 2
        and not phrase.isdigit()
        and words[0] not in FUNCTION_WORDS
        and words[-1] not in FUNCTION_WORDS
        and not _unlinked().issuperset(words)
    )


@cache
def _unlinked() -> frozenset[str]:
    return frozenset(read_sections("wordlists/unlinked")["words"])
