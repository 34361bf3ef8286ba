"""Themes in a search: the term for a query that names one, the filter, and the facet's hierarchy."""

from collections.abc import Mapping

from semfeat_os.concepts.semfeat import WEIGHT_SCALE
from semfeat_os.records import Json
from semfeat_os.search.boosts import Boosts
from semfeat_os.search.scoring import ANSWER
from semfeat_os.store.index import StoredIndex
from semfeat_os.store.keywords import has_keyword
from semfeat_os.store.thesaurus import stored_thesaurus
from semfeat_os.themes.terms import theme_feature

_BETWEEN = " > "
_LEAST_WEIGHT = 0.5 * WEIGHT_SCALE
_BESIDE_CONCEPT = 0.1
"""The share of that for a word that is a concept too, whose own terms already rank the pictures."""


def theme_boosts(stored: StoredIndex, phrases: Mapping[str, float], factor: float) -> Boosts:
    """A record that has the theme is an answer, whatever its picture shows."""
    if not (factor and phrases and stored.settings.knowledge and stored.field("semfeat.themes")):
        return {}
    thesaurus, boosts = stored_thesaurus(stored), {}
    for phrase, weight in phrases.items():
        if (at := thesaurus.lookup(phrase)) is not None:
            share = 1 if stored.bank.lexicon.find(phrase) is None else _BESIDE_CONCEPT
            boosts[f"themes.{theme_feature(thesaurus.names[at])}"] = share * factor * weight * ANSWER / _LEAST_WEIGHT
    return boosts


def theme_match(stored: StoredIndex, phrase: str) -> list[Json]:
    """The filter for the theme that the phrase names, if there is one."""
    thesaurus = stored_thesaurus(stored)
    at = thesaurus.lookup(phrase) if stored.settings.knowledge else None
    return [] if at is None else [has_keyword(stored.settings, "theme_labels", thesaurus.names[at])]


def has_theme(stored: StoredIndex, value: str) -> Json:
    """By name, synonym, id or a facet's path. The themes below it count."""
    thesaurus = stored_thesaurus(stored)
    at = thesaurus.positions.get(value)
    at = thesaurus.find(value.rpartition(_BETWEEN)[2]) if at is None else at
    return has_keyword(stored.settings, "theme_labels", thesaurus.names[at])


def with_hierarchy(stored: StoredIndex, facets: dict[str, dict[str, int]]) -> dict[str, dict[str, int]]:
    ours = [name for name in facets if name == "semfeat.themes" or (name == "themes" and not stored.field(name))]
    return facets | {name: _in_hierarchy(stored, facets[name]) for name in ours}


def _in_hierarchy(stored: StoredIndex, counts: Mapping[str, int]) -> dict[str, int]:
    """Each theme under its path, after its broader theme, and the commonest first among its siblings."""
    thesaurus = stored_thesaurus(stored)
    lineages = {x: thesaurus.lineage(thesaurus.positions[x]) if x in thesaurus.positions else [x] for x in counts}
    ordered = sorted(counts, key=lambda name: [(-counts.get(each, 0), each) for each in lineages[name]])
    return {_BETWEEN.join(lineages[name]): counts[name] for name in ordered}
