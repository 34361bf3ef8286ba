"""Which themes a picture may not suggest."""

from functools import cache, lru_cache
from itertools import pairwise

from semfeat_os.concepts.lexicon import plain
from semfeat_os.knowledge.safety import is_clean_name, is_sensitive_category
from semfeat_os.knowledge.store import shipped_wordnet
from semfeat_os.knowledge.wordlists import read_sections, singular_forms
from semfeat_os.themes.thesaurus import Term, Thesaurus

_HARMLESS = ("people", "peoples", "person", "persons", "men", "women", "artists", "performers")
"""Wikipedia's categories of these list named people. A thesaurus means anybody."""


def sensitive_themes(thesaurus: Thesaurus) -> list[bool]:
    return thesaurus.inherited(list(map(_is_sensitive, thesaurus.terms)))


def needs_text(thesaurus: Thesaurus) -> list[bool]:
    """For each theme, whether it is sensitive or cannot be seen."""
    return thesaurus.inherited([term.unseen or _is_sensitive(term) for term in thesaurus.terms])


def _is_sensitive(term: Term) -> bool:
    return term.sensitive or any(map(_is_sensitive_name, (term.name, *term.synonyms)))


@lru_cache(1 << 16)
def _is_sensitive_name(name: str) -> bool:
    wordnet, words = shipped_wordnet(), plain(name).split()
    phrases = [*words, *map(" ".join, pairwise(words))]
    others = [word for word in words if word not in _HARMLESS]
    # "Asian people" and "Italians" are guesses at who someone is, and "cyclists" is on the allow-list.
    heads = wordnet.senses(" ".join(others))[:1] or wordnet.senses(" ".join(others[-1:]))[:1]
    return (
        not is_clean_name(name)
        or is_sensitive_category(" ".join(others))
        or not _listed().isdisjoint(form for phrase in phrases for form in (phrase, *singular_forms(phrase)))
        or not all(map(wordnet.is_safe, heads))
        or bool(others and others != words and words[-1] in _HARMLESS)
    )


@cache
def _listed() -> frozenset[str]:
    return frozenset(read_sections("wordlists/unlinked")["sensitive themes"])
