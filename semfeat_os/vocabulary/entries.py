"""One concept of a vocabulary."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal["thing", "person", "scene", "place", "action", "attribute", "style", "phrase", "own"]
"""`own` is a concept that a user added or trained."""


@dataclass(frozen=True, slots=True)
class Concept:
    """Something that can be seen in a photo."""

    name: str
    """What users see, the feature name, and the X of "a photo of X."."""
    kind: Kind
    synset: str | None = None
    """The WordNet noun that a photo of that name most likely shows."""
    synonyms: tuple[str, ...] = ()
    broader: tuple[str, ...] = ()
    """Names of other concepts that are true of it and are ordinary keywords, nearest first."""
    zipf: float = 0.0
    """How common the name is in this sense: log10 of its uses in a billion words."""
    primate: bool = False
    """An ape or monkey, or a name with such a word in it: never shown on a photo of a person."""
