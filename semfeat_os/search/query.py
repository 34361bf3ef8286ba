"""What a user asks for."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from semfeat_os.errors import UsageError
from semfeat_os.sources.text import composed

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_DEPTH = 10_000
MAX_TEXT = 2_000
MAX_EXAMPLES = 16
MAX_CONCEPTS = 64


@dataclass(frozen=True)
class Query:
    """Any mix of these parts is one query. With nothing to rank by, it lists the records that pass its filters."""

    text: str = ""
    """Words or a sentence. Concepts may be joined by "and", and left out by "without" or a minus."""
    images: Sequence["bytes | str | Path | Image"] = ()
    """Example pictures, as bytes, files or Pillow images. Among all examples, a record's best match counts."""
    like: Sequence[str] = ()
    """Ids of example records, which are left out of the results."""
    concepts: Mapping[str, float] = field(default_factory=dict)
    """Concept names with weights above zero."""
    topic: str | None = None
    exclude: Sequence[str] = ()
    """Concepts that a hit must not have as labels."""
    filters: Sequence[str] = ()
    """Each as FIELD=VALUE, or with !=, <, <=, > or >=. Values of one field are alternatives, except labels."""
    facets: Sequence[str] = ()
    """Fields to count over the results: `labels`, `themes`, `gist`, `topics` or the user's own."""
    image_weight: float = 0.5
    """From 0, the record's text alone, to 1, its picture alone."""
    k: int = 10
    offset: int = 0
    window: int | None = None
    """How many candidates each shard rescores. By default it grows with the shard."""
    rescore: bool = True
    cutoff: bool = True
    """Whether only matches are hits, and no guesses. It needs rescoring."""
    details: bool = True
    """Whether hits carry their reasons and fields. Ids and scores alone come several times faster."""
    sort: str | None = None
    """FIELD or FIELD:desc. The matches come in that order, in place of the best first."""
    count_all: bool = False
    """Whether a free text's total is exact however many candidates it has."""

    def __post_init__(self) -> None:
        for name in ("images", "like", "exclude", "filters", "facets"):
            if isinstance(value := getattr(self, name), str | bytes) or not isinstance(value, Iterable):
                object.__setattr__(self, name, (value,))
        if not isinstance(self.concepts, Mapping):
            raise UsageError('`concepts` maps names to weights, as in {"dog": 2, "beach": 1}.')
        if len(self.text) > MAX_TEXT:
            raise UsageError(f"The query has {len(self.text):,} characters, and the limit is {MAX_TEXT:,}.")
        text = "".join(each if each.isprintable() else " " for each in composed(self.text))
        if self.text.strip() and not any(each.isalnum() or not each.isascii() for each in text):
            raise UsageError(f"The query {self.text[:40]!r} has no letters or digits to search for.")
        object.__setattr__(self, "text", text)
        if len(self.images) + len(self.like) > MAX_EXAMPLES:
            raise UsageError(f"A query takes at most {MAX_EXAMPLES} examples.")
        if max(len(self.concepts), len(self.exclude), len(self.filters), len(self.facets)) > MAX_CONCEPTS:
            raise UsageError(f"A query takes at most {MAX_CONCEPTS} each of concepts, exclusions, filters and facets.")
        if bad := [name for name, weight in self.concepts.items() if not (math.isfinite(weight) and weight > 0)]:
            raise UsageError(f"The weight of {bad[0]!r} must be above zero. To leave a concept out, exclude it.")
        if not 0 <= self.image_weight <= 1:
            raise UsageError(f"The image weight must be between 0 and 1, not {self.image_weight}.")
        if not self.weights[0] and (self.images or self.like or self.concepts or self.topic):
            raise UsageError(
                "An image weight of 0 matches words alone, so examples, concepts and topics would not count."
            )
        if self.k < 1 or self.offset < 0 or (self.window is not None and self.window < 1):
            raise UsageError("The number of hits and the window must be at least 1, and the offset at least 0.")
        if max(self.window or 0, self.offset + self.k) > MAX_DEPTH:
            raise UsageError(f"A search goes at most {MAX_DEPTH:,} hits deep. Narrow it, or export its matches.")

    @property
    def ranks(self) -> bool:
        """Whether there is anything to rank by."""
        return bool(self.text.strip() or self.images or self.like or self.concepts or self.topic)

    @property
    def weights(self) -> tuple[float, float]:
        """The factors of the picture's score and of the text's. Both are 1 by default, and where there are no words."""
        return (2 * self.image_weight, 2 * (1 - self.image_weight)) if self.text.strip() else (1.0, 1.0)

    @property
    def cuts(self) -> bool:
        """Whether every hit is a match."""
        return self.rescore and (self.cutoff or bool(self.sort))


def weighted_concepts(texts: Iterable[str]) -> dict[str, float]:
    """From NAME or NAME=WEIGHT."""
    weights = {}
    for name, _, weight in (text.partition("=") for text in texts):
        try:
            weights[name] = float(weight or 1)
        except ValueError:
            raise UsageError(f"A concept is NAME or NAME=WEIGHT, and {weight!r} is not a number.") from None
    return weights
