"""What speaks for each theme: the picture's vector, and the seeds of its labels and text by vector, word and graph."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice

import numpy as np

from semfeat_os.arrays import Floats, unit
from semfeat_os.concepts.bank import Bank
from semfeat_os.concepts.keywords import keywords_of
from semfeat_os.concepts.lexicon import plain
from semfeat_os.concepts.semfeat import Semfeat
from semfeat_os.gist.anchors import Anchors
from semfeat_os.gist.creatures import is_word_for_people
from semfeat_os.gist.grammar import is_noun
from semfeat_os.gist.seeds import clauses, mentions
from semfeat_os.themes.thesaurus import Thesaurus
from semfeat_os.themes.wording import ThemeWords, stem, stems

_SECTIONS = {"background": 0.4, "broad": 0.4, "styles": 0.6, "people": 0.6}
"""What a label counts that is in photos of anything."""
_MOST_SEEDS, _MOST_TEXTS, _MOST_CHARACTERS = 40, 100, 2000
_TAG = 3.0
"""What a tag counts, where a noun of a sentence counts one."""
_FEW = 50
"""The mean of fewer themes than this is mostly their subject."""
_REMEMBERED = 1 << 12


@dataclass(slots=True)
class Support:
    """One kind of evidence: each seed's name, and its (n,) say in every theme."""

    names: list[str] = field(default_factory=list)
    rows: list[Floats] = field(default_factory=list)

    def add(self, name: str, row: Floats) -> None:
        self.names.append(name)
        self.rows.append(row)


@dataclass(frozen=True, slots=True)
class Evidence:
    look: Floats | None
    """(n,) The cosine of each theme and the picture."""
    supports: dict[str, Support]
    named: dict[int, str]
    """The themes that the text names in full, with its words."""


class Gatherer:
    """Safe to share between threads."""

    def __init__(self, thesaurus: Thesaurus, bank: Bank, anchors: Anchors) -> None:
        self._bank, self._anchors, self._count = bank, anchors, len(thesaurus.terms)
        self._sections = keywords_of(bank.lexicon).sections
        self._words = ThemeWords(thesaurus)
        self._is_concept = lru_cache(1 << 15)(self._is_concept_of)
        self.vectors = self._theme_vectors(thesaurus)
        remembered = lru_cache(max(64, min(_REMEMBERED, 4_000_000 // self._count)))
        self._alike = remembered(self._alike_of)
        self._spelled = remembered(self._spelled_of)
        self._above = remembered(self._above_of)

    def gather(self, placed: Floats | None, semfeat: Semfeat, texts: Sequence[str]) -> Evidence:
        lexicon = self._bank.lexicon
        supports = {name: Support() for name in ("label vectors", "label words", "vectors", "words", "graph")}
        for name, confidence in islice(semfeat.labels.items(), semfeat.shown):
            at = lexicon.positions[name]
            weight = confidence * self._weight(at)
            supports["label vectors"].add(name, weight * self._alike(at))
            supports["label words"].add(name, weight * self._spelled(name))
        texts = [text[:_MOST_CHARACTERS] for text in texts[:_MOST_TEXTS]]
        said: dict[int, tuple[str, bool]] = {}
        for phrase, alone in (each for text in texts for each in mentions(text, self._is_concept)):
            at = lexicon.find(phrase) or 0
            if (alone or at not in said) and not self._mistaken(phrase, at, semfeat):
                said[at] = phrase, alone
        for at, (phrase, alone) in islice(said.items(), _MOST_SEEDS):
            supports["vectors"].add(phrase, self._weight(at) * (_TAG if alone else 1) * self._alike(at))
            supports["graph"].add(phrase, self._weight(at) * self._above(at))
        split = [words for text in texts for words in clauses(text)]
        known = {stem(word): word for words in split for word in words if stem(word) in self._words.postings}
        for word in islice(known.values(), _MOST_SEEDS):
            supports["words"].add(word, self._spelled(word))
        named = {theme: name for words in split for theme, name in self._named(words).items()}
        return Evidence(None if placed is None else self.vectors @ placed, supports, named)

    def _named(self, words: list[str]) -> dict[int, str]:
        """One word must be a noun or an activity, and no part of a longer name: a tug of war is no war."""
        named, senses = {}, self._anchors.base.senses
        for theme, start, end in self._words.named(words):
            spans = (words[at : at + size] for size in (2, 3) for at in range(max(0, end - size), end))
            alone = not any(len(span) > 1 and senses(" ".join(span)) for span in spans)
            noun = words[start].endswith("ing") or is_noun(words, start, end, senses)
            if end - start > 1 or (alone and noun):
                named[theme] = " ".join(words[start:end])
        return named

    def _is_concept_of(self, phrase: str) -> bool:
        lexicon = self._bank.lexicon
        return (at := lexicon.find(phrase)) is not None and lexicon.columns["kind"][at] != "phrase"

    def _mistaken(self, phrase: str, concept: int, semfeat: Semfeat) -> bool:
        """The vocabulary's "chick" and "boxer" are animals, which a caption's need not be."""
        animal = "animal" in self._bank.lexicon.columns["broader"][concept]
        return animal and "animal" not in semfeat.labels and is_word_for_people(phrase, "person" not in semfeat.labels)

    def _weight(self, concept: int) -> float:
        return _SECTIONS.get(self._sections.get(concept, ""), 1)

    def _alike_of(self, concept: int) -> Floats:
        return np.maximum(self.vectors @ self._bank.directions[concept], 0)

    def _above_of(self, concept: int) -> Floats:
        """By what it is a kind of: an orangutan is like no theme, but an ape and an animal are."""
        bank = self._bank
        return np.maximum(self.vectors @ unit(bank.directions[bank.lexicon.broader[concept]].sum(axis=0)), 0)

    def _spelled_of(self, phrase: str) -> Floats:
        row, own = np.zeros(self._count, np.float32), stems(phrase)
        for each in own:
            if posting := self._words.postings.get(each):
                row[posting[0]] += self._words.rarity[each] * posting[1] / len(own) ** 0.5
        return row

    def _theme_vectors(self, thesaurus: Thesaurus) -> Floats:
        """(n, d) Without embeddings, a theme is the sum of the concepts that its name and definition mention."""
        bank = self._bank
        if thesaurus.embeddings is not None:
            # Themes share a way of speaking that the vocabulary's names lack, and their mean holds it.
            placed = unit(bank.frame.place_texts(thesaurus.embeddings))
            return unit(placed - placed.sum(axis=0) / (len(placed) + _FEW)).astype(np.float32)
        vectors = np.zeros((self._count, len(bank.frame.image_mean)), np.float32)
        for at, term in enumerate(thesaurus.terms):
            text = ", ".join([plain(term.name), *term.synonyms, term.definition])
            found = [bank.lexicon.find(phrase) or 0 for phrase, _ in mentions(text, self._is_concept)]
            vectors[at] = bank.directions[found].sum(axis=0)
        return unit(vectors)
