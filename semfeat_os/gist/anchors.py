"""How a bank's concepts and a knowledge base's nodes correspond, and which nodes may be shown."""

from functools import cache, lru_cache

from semfeat_os.concepts.keywords import keywords_of
from semfeat_os.concepts.lexicon import Lexicon, plain
from semfeat_os.knowledge.base import KnowledgeBase
from semfeat_os.knowledge.store import WORDNET
from semfeat_os.knowledge.wordlists import read_sections, singular_forms

_SENSES = 10
_UNPICTURED = 0.5
_EVERYDAY_ZIPF = 2.0
_REMEMBERED = 1 << 15


class Anchors:
    def __init__(self, base: KnowledgeBase, lexicon: Lexicon) -> None:
        self.base = base
        self.lexicon = lexicon
        self.of_concept = lru_cache(_REMEMBERED)(self._of_concept)
        self.of_phrase = lru_cache(_REMEMBERED)(self._of_phrase)
        self.is_keyword = lru_cache(_REMEMBERED)(self._is_keyword)
        self.is_everyday = lru_cache(_REMEMBERED)(self._is_everyday)
        self.name = lru_cache(_REMEMBERED)(self._name)

    def concept(self, node: int) -> int | None:
        """The position of the concept that bears the node's name."""
        return self.lexicon.positions.get(self.base.name(node))

    def shown(self, node: int, hides_primates: bool) -> str | None:
        """The node's name, unless the safety rules or the user rule it out."""
        return None if hides_primates and self.base.is_primate(node) else self.name(node)

    def is_visible(self, phrase: str) -> bool:
        """Whether the vocabulary has the phrase, or its first sense under another name."""
        return self.lexicon.find(phrase) is not None or self.concept(self.of_phrase(phrase)[0]) is not None

    def is_label(self, node: int) -> bool:
        """Whether an inferred node is fit for a facet. Wikipedia's categories were named for readers."""
        listed = self.concept(node) in keywords_of(self.lexicon).sections
        return self.base.source != WORDNET or listed or self.base.name(node) in _listed("kinds")

    def is_named(self, phrase: str) -> bool:
        """Whether it is a concept's own name, in the singular or plural, and no mere synonym."""
        at = self.lexicon.find(phrase)
        return at is not None and plain(self.lexicon.names[at]) in (phrase, *singular_forms(phrase))

    def has_usual_sense(self, phrase: str) -> bool:
        """False for "crane", of which the vocabulary has two senses and names neither by that word."""
        senses = self.of_phrase(phrase)
        pictured = [node for node in senses if self.concept(node) is not None]
        return self.base.source != WORDNET or self.is_named(phrase) or pictured in ([], senses[:1])

    def is_usual(self, node: int) -> bool:
        return self.base.source == WORDNET and self.is_everyday(node) and " " not in self.base.name(node)

    def plausibility(self, node: int) -> float:
        """A sense that the vocabulary lacks is seldom what a photo's text means."""
        return 1.0 if self.is_everyday(node) else _UNPICTURED

    def _is_everyday(self, node: int) -> bool:
        """False for a WordNet sense that is no concept ("tract") or a rare one ("equid")."""
        at = self.concept(node)
        return self.base.source != WORDNET or (at is not None and self.lexicon.columns["zipf"][at] >= _EVERYDAY_ZIPF)

    def _is_keyword(self, node: int) -> bool:
        """Whether anyone would search for it. "layer (region)" is a rare sense of its word."""
        rare = self.base.source == WORDNET and self.base.name(node).endswith(")")
        dull = self.base.name(node) in _listed("dull")
        return not (rare or dull or self.base.is_technical(node) or self.base.is_hub(node))

    def _of_concept(self, name: str) -> list[int]:
        """A built-in concept has its own synset or none. Otherwise its name or a synonym may have several senses."""
        at = self.lexicon.positions[name]
        concept = self.lexicon[at]
        if self.base.source == WORDNET and (concept.synset or self.lexicon.columns["kind"][at] != "own"):
            node = self.base.node(concept.synset) if concept.synset else None
            return [] if node is None else [node]
        return next(filter(None, map(self._senses, (name, *concept.synonyms))), [])

    def _of_phrase(self, phrase: str) -> list[int]:
        """What only the vocabulary knows ("smartphone") stands for its nearest broader concept."""
        at = self.lexicon.find(phrase)
        if at is not None and self.lexicon.columns["kind"][at] == "style" and self.is_named(phrase):
            return self.of_concept(self.lexicon.names[at])
        if self.base.senses(phrase):
            return self._senses(phrase)
        if at is None or self.lexicon.columns["kind"][at] == "phrase":
            return []
        names = (self.lexicon.names[each] for each in (at, *self.lexicon.broader[at]))
        return next(filter(None, map(self.of_concept, names)), [])

    def _senses(self, phrase: str) -> list[int]:
        """A word that mostly means something blocked is not taken in some rare, harmless sense."""
        senses = self.base.senses(phrase)[:_SENSES]
        if senses and (self.base.is_hub(senses[0]) or not self.base.is_safe(senses[0])):
            return []
        return [node for node in senses if self.base.is_safe(node) and not self.base.is_hub(node)]

    def _name(self, node: int) -> str | None:
        name = self.base.name(node)
        return name if self.base.is_safe(node) and not self.lexicon.is_removed(bare(name)) else None


def bare(name: str) -> str:
    """A node's name without what tells it from its namesakes: "viola" for "viola (herb)"."""
    return name.partition(" (")[0].partition(" #")[0]


@cache
def _listed(section: str) -> frozenset[str]:
    return frozenset(read_sections("wordlists/unlinked")[section])
