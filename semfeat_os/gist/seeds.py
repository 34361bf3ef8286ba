"""Seed linking: from a picture's confident concepts, and the phrases in its text, to nodes of a knowledge base."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import islice

from semfeat_os.concepts.semfeat import Semfeat
from semfeat_os.concepts.words import FUNCTION_WORDS
from semfeat_os.gist.anchors import Anchors
from semfeat_os.gist.paths import Paths
from semfeat_os.knowledge.store import WORDNET
from semfeat_os.knowledge.wordlists import read_sections

PICTURE_SEEDS = 8
TEXT_SEEDS = 20
_LEAST_VOTE = 0.08
_CONTEXT_VOTES = 16
_MOST_TEXTS, _MOST_CHARACTERS, _MOST_MENTIONS = 2000, 2000, 100
_TAG, _WORD, _ABSTRACT_WORD = 1.0, 0.7, 0.35
_FADE = 0.5
_FIRST_SENSE = 0.1
_SEEN = 0.3
_SEEN_TERMS = 24

LONGEST_PHRASE = 4
_CLAUSE_END = re.compile(r"[,;:!?|/()\[\]\"\n]|\.\s")
_TOKEN = re.compile(r"[^\W_]+(?:['’.][^\W_]+)*")
_POSSESSIVE = re.compile(r"['’]s$")


@dataclass(frozen=True, slots=True)
class Seed:
    node: int
    picture: float = 0.0
    """The picture's confidence in it, or 0."""
    text: float = 0.0


class Linker:
    def __init__(self, anchors: Anchors, paths: Paths) -> None:
        self._anchors = anchors
        self._paths = paths
        self._mentions = lru_cache(1 << 13)(self._mentions_in)

    def seeds(self, semfeat: Semfeat, texts: Sequence[str]) -> list[Seed]:
        """The picture's first. Of too many in the text, those that the picture or the others bear out are kept."""
        anchors = self._anchors
        votes = dict(islice(semfeat.votes.items(), _CONTEXT_VOTES))
        linked = ((anchors.of_concept(name), vote) for name, vote in votes.items() if vote >= _LEAST_VOTE)
        pictured = [(senses, vote) for senses, vote in linked if senses][:PICTURE_SEEDS]
        said: dict[str, float] = {}
        mentioned = (each for text in texts[:_MOST_TEXTS] for each in self._mentions(text[:_MOST_CHARACTERS]))
        for phrase, confidence in islice(mentioned, _MOST_MENTIONS):
            said[phrase] = max(confidence, said.get(phrase, 0))
        written = [(anchors.of_phrase(phrase), confidence) for phrase, confidence in said.items()]

        found = pictured + written
        if len(written) > TEXT_SEEDS or any(len(senses) > 1 for senses, _ in found):
            faint = [(anchors.of_concept(name), vote) for name, vote in votes.items() if vote < _LEAST_VOTE]
            chosen = self._choose(found, faint, semfeat.terms)
        else:
            chosen = [(senses[0], confidence, 0.0) for senses, confidence in found]
        best_written = sorted(chosen[len(pictured) :], key=lambda each: -each[1] - each[2])[:TEXT_SEEDS]
        picture = {node: confidence for node, confidence, _ in reversed(chosen[: len(pictured)])}
        text = {node: confidence for node, confidence, _ in reversed(best_written)}
        return [
            Seed(node, picture.get(node, 0.0), text.get(node, 0.0))
            for node in dict.fromkeys([*reversed(picture), *reversed(text)])
            if anchors.shown(node, semfeat.hides_primates)
        ]

    def _mentions_in(self, text: str) -> list[tuple[str, float]]:
        """In a sentence, a word that names nothing visible is often no noun at all."""
        return [
            (phrase, _TAG if alone else _WORD if self._anchors.is_visible(phrase) else _ABSTRACT_WORD)
            for phrase, alone in mentions(text, self._anchors.of_phrase)
        ]

    def _choose(
        self, found: list[tuple[list[int], float]], faint: list[tuple[list[int], float]], terms: Mapping[str, int]
    ) -> list[tuple[int, float, float]]:
        """(node, confidence, evidence) for each of `found`: the sense that lies nearest to all else that is known."""
        anchors, climb = self._anchors, self._paths.climb
        warmth: dict[int, list[tuple[float, int]]] = {}
        for source, (senses, confidence) in enumerate(found + faint):
            for node, paths in climb(senses[0]).items() if senses else ():
                warmth.setdefault(node, []).append((confidence * _FADE ** (len(paths[0].nodes) - 1), source))
        # In Wikipedia a concept's name is itself ambiguous, and says nothing about the sense.
        seen = set(islice(terms, _SEEN_TERMS)) if anchors.base.source == WORDNET else set()

        def evidence(sense: int, own: int) -> float:
            near = (
                strength * _FADE ** (len(paths[0].nodes) - 1)
                for node, paths in climb(sense).items()
                for strength, source in warmth.get(node, ())
                if source != own
            )
            return (max(near, default=0.0) + _SEEN * (anchors.name(sense) in seen)) * anchors.plausibility(sense)

        chosen = []
        for own, (senses, confidence) in enumerate(found):
            scores = [evidence(sense, own) + _FIRST_SENSE * (sense == senses[0]) for sense in senses]
            best = max(scores)
            chosen.append((senses[scores.index(best)], confidence, best))
        return chosen


def mentions(text: str, known: Callable[[str], object]) -> Iterator[tuple[str, bool]]:
    """The longest known phrases, left to right, each with whether it stands alone, as a tag does."""
    for clause in _CLAUSE_END.split(text.lower()):
        words = _TOKEN.findall(clause)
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
