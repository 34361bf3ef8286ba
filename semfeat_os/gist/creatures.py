"""Which nodes are animals, and which are people or parts of them, so that no animal follows from a person."""

from functools import cache, lru_cache

from semfeat_os.concepts.lexicon import plain
from semfeat_os.gist.anchors import bare
from semfeat_os.knowledge.base import KnowledgeBase
from semfeat_os.knowledge.graph import IS_A, Edge
from semfeat_os.knowledge.store import WORDNET, shipped_wordnet
from semfeat_os.knowledge.wordlists import read_sections, singular_forms

_ANIMAL = ("n00015388", "n07993929")
"""An animal, and a group of them."""
_HUMAN = ("n00007846", "n07942152", "n02472293", "n05220461", "n05237755", "n05216365", "n05263850")
"""A person, people, the human species, a body part, a body covering, a body, and a body substance."""
_REMEMBERED = 1 << 15


class Creatures:
    """Wikipedia's categories say too little, so its nodes go by what their titles mean in WordNet."""

    def __init__(self, base: KnowledgeBase) -> None:
        self._base = base
        self.is_animal = lru_cache(_REMEMBERED)(self._is_animal)
        self.is_human = lru_cache(_REMEMBERED)(self._is_human)

    def _is_animal(self, node: int) -> bool:
        if self._base.source == WORDNET:
            return _is_under(node, _ANIMAL)
        return is_about_animals(self._base.name(node))

    def _is_human(self, node: int) -> bool:
        if self._base.source == WORDNET:
            return _is_under(node, _HUMAN)
        title = self._title(node)
        head = title if shipped_wordnet().senses(title) else title.rpartition(" ")[2]
        return _means(head, _HUMAN) or title.startswith("human") or (_is_listed(title) and not self._is_plain(node))

    def _is_plain(self, node: int) -> bool:
        """Whether a title's brackets say that it is the animal: "Boxer (dog)"."""
        return any(_means(word, _ANIMAL) for word in plain(self._base.name(node).partition(" (")[2]).split())

    def _title(self, node: int) -> str:
        return plain(bare(self._base.name(node)))


@lru_cache(_REMEMBERED)
def is_word_for_people(phrase: str, names_an_animal: bool) -> bool:
    """Whether it may well mean a person or a part of one. The vocabulary knows that "lion" seldom does."""
    wordnet = shipped_wordnet()
    # Stephen Crane makes "crane" no word for people.
    senses = (node for node in wordnet.senses(phrase) if not wordnet.up.count(node, Edge.INSTANCE))
    return _is_listed(phrase) or (not names_an_animal and any(_is_under(node, _HUMAN) for node in senses))


@lru_cache(_REMEMBERED)
def is_about_animals(title: str) -> bool:
    phrases = (plain(bare(title)), *plain(title).split())
    return any(_means(each, _ANIMAL) or each in _listed("animal subjects") for each in phrases)


def may_mean_a_person(phrase: str) -> bool:
    """In any sense, a surname included."""
    return any(_is_under(node, _HUMAN) for node in shipped_wordnet().senses(phrase))


def _is_listed(phrase: str) -> bool:
    return not _listed("people too").isdisjoint([phrase, *singular_forms(phrase)])


def _means(phrase: str, roots: tuple[str, ...]) -> bool:
    return any(_is_under(node, roots) for node in shipped_wordnet().senses(phrase)[:1])


@lru_cache(_REMEMBERED)
def _is_under(node: int, roots: tuple[str, ...]) -> bool:
    wordnet = shipped_wordnet()
    above = (upper for upper, edge in wordnet.up.of(node) if edge in IS_A)
    return wordnet.id(node) in roots or any(_is_under(upper, roots) for upper in above)


@cache
def _listed(section: str) -> frozenset[str]:
    return frozenset(read_sections("wordlists/unlinked")[section])
