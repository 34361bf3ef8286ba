"""A record's themes as fields of its `semfeat` object, and back."""

from collections.abc import Sequence
from dataclasses import dataclass

from semfeat_os.concepts.semfeat import WEIGHT_SCALE
from semfeat_os.records import Json
from semfeat_os.themes.thesaurus import Thesaurus

_BETWEEN_SEEDS = "|"


@dataclass(frozen=True, slots=True)
class Theme:
    """With the path that led to it: from `seeds` to `name`, and on up through `broader`."""

    name: str
    id: str
    relevance: float
    seeds: list[str]
    """The labels and words that spoke most for it. Empty if that was the look of the whole picture."""
    broader: list[str]
    """Nearest first."""

    @classmethod
    def of(cls, thesaurus: Thesaurus, at: int, relevance: float, seeds: list[str]) -> "Theme":
        broader = [thesaurus.names[upper] for upper in thesaurus.ancestors(at)]
        return cls(thesaurus.names[at], thesaurus.terms[at].id, relevance, seeds, broader)

    @property
    def path(self) -> str:
        return " > ".join([" + ".join(self.seeds) or "whole picture", self.name, *self.broader])


def theme_feature(name: str) -> str:
    """In lower case, as a template's `q` mostly is. A feature with a dot in its name never matches."""
    return name.lower().replace(".", "%2E")


def theme_fields(themes: Sequence[Theme]) -> Json:
    """The record's own themes lead `theme_labels`, each with its entry of `theme_seeds`. Their broader ones follow."""
    weights = {theme.name: round(theme.relevance * WEIGHT_SCALE) for theme in themes}
    for theme in themes:
        weights |= {name: weights.get(name, weights[theme.name]) for name in theme.broader}
    return {
        "themes": {theme_feature(name): weight for name, weight in weights.items()},
        "theme_labels": list(weights),
        "theme_seeds": [_BETWEEN_SEEDS.join(theme.seeds) for theme in themes],
    }


def stored_themes(semfeat: Json, thesaurus: Thesaurus) -> list[Theme]:
    """A stale record may have a theme that the thesaurus has lost."""
    themes = []
    for name, joined in zip(semfeat.get("theme_labels", ()), semfeat.get("theme_seeds", ()), strict=False):
        relevance = round(semfeat["themes"][theme_feature(name)] / WEIGHT_SCALE, 3)
        seeds, at = joined.split(_BETWEEN_SEEDS) if joined else [], thesaurus.positions.get(name)
        themes.append(
            Theme(name, name, relevance, seeds, []) if at is None else Theme.of(thesaurus, at, relevance, seeds)
        )
    return themes
