"""The part of a query that asks for gist concepts. It never needs an imported knowledge base."""

from collections import Counter
from collections.abc import Mapping
from itertools import dropwhile

from semfeat_os.concepts.lexicon import Lexicon
from semfeat_os.concepts.semfeat import WEIGHT_SCALE
from semfeat_os.concepts.words import FUNCTION_WORDS
from semfeat_os.gist.mentions import LONGEST_PHRASE
from semfeat_os.knowledge.nodes import feature_name
from semfeat_os.knowledge.plurals import plural_form, singular_forms
from semfeat_os.knowledge.store import WORDNET, shipped_wordnet
from semfeat_os.schema.stored import StoredIndex
from semfeat_os.search.builder import Boosts
from semfeat_os.search.probes import ANSWER

_SURE = 0.65 * WEIGHT_SCALE
"""What follows from a tag or caption weighs more than this, and is an answer whatever the picture shows."""


def gist_boosts(stored: StoredIndex, phrases: Mapping[str, float], factor: float) -> Boosts:
    boosts: Counter[str] = Counter()
    if factor and (knowledge := stored.settings.knowledge):
        for phrase, weight in phrases.items():
            if len(phrase.split()) <= LONGEST_PHRASE:
                names = _node_names(phrase, stored.bank.lexicon, knowledge)
                boosts.update({f"gist.{name}": factor * weight * ANSWER / _SURE for name in names})
    return dict(boosts)


def _node_names(phrase: str, lexicon: Lexicon, knowledge: str) -> list[str]:
    """A concept's synset bears its name. Wikipedia has the article "Mammal" and the category "Mammals"."""
    if lexicon.find(phrase) is None:
        phrase = " ".join(dropwhile(FUNCTION_WORDS.__contains__, phrase.lower().split())) or phrase
    at = lexicon.find(phrase)
    name = feature_name(phrase if at is None else lexicon.names[at])
    if knowledge != WORDNET:
        forms = [name, plural_form(name), *singular_forms(name)[:1]]
        return [*forms, *(f"{form} (category)" for form in forms)]
    if at is not None:
        return [name]
    return [shipped_wordnet().name(node) for node in shipped_wordnet().senses(phrase)[:1]]
