"""The second learning-to-rank model: each topic is linear in a record's terms and vector, and so a native query."""

import base64
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property

import numpy as np

from semfeat_os.arrays import Floats
from semfeat_os.concepts.semfeat import Semfeat
from semfeat_os.errors import NotFoundError
from semfeat_os.gist.formats import decode, encode

INPUTS = ("gist", "terms", "all")
"""What a topic is learned from: gist concepts alone; those and the picture's terms; or both and the vector."""
ASSIGNED = -0.2
"""The margin from which a record has a topic. Training aims examples at 1 or more, and the rest at -1 or less."""


@dataclass(frozen=True)
class Topic:
    """A record's margin is `sum(weights * its terms) + direction @ frame.place_images(x) + bias`."""

    weights: dict[str, float]
    """Above zero, by names such as "gist.dog" or "visual.dog"."""
    vector: str
    """`direction` as base64 of little-endian half floats. Empty for a topic of terms alone."""
    bias: float
    examples: int
    knowledge: str | None
    """The knowledge base whose names its gist terms are."""

    @classmethod
    def of(
        cls, weights: dict[str, float], direction: Floats, bias: float, examples: int, knowledge: str | None
    ) -> "Topic":
        return cls(weights, base64.b64encode(direction.astype("<f2").tobytes()).decode(), bias, examples, knowledge)

    def heaviest(self) -> list[str]:
        """The names of its terms, without their fields."""
        ranked = sorted(self.weights, key=self.weights.__getitem__, reverse=True)
        return list(dict.fromkeys(term.partition(".")[2] for term in ranked))

    @cached_property
    def direction(self) -> Floats:
        return np.frombuffer(base64.b64decode(self.vector), "<f2").astype(np.float32)


@dataclass(frozen=True)
class TopicSet:
    topics: Mapping[str, Topic]

    def find(self, name: str) -> str:
        """The topic's own spelling of a name that is given in any letter case."""
        if found := next((known for known in self.topics if topic_key(known) == topic_key(name)), None):
            return found
        known = f"There are: {', '.join(list(self.topics)[:30])}." if self.topics else "None has been trained."
        raise NotFoundError(f"There is no topic {name!r}. {known} See `semfeat topics`.")

    def margins(self, terms: Mapping[str, float], placed: Floats) -> dict[str, float]:
        """For one record, from its terms and its (d,) placed vector."""
        sums = {
            name: topic.bias + (float(topic.direction @ placed) if topic.vector else 0)
            for name, topic in self.topics.items()
        }
        for term, value in terms.items():
            for name, weight in self._postings.get(term, ()):
                sums[name] += weight * value
        return sums

    def assigned(self, terms: Mapping[str, float], placed: Floats) -> dict[str, float]:
        """A record's topics with their margins, the highest first."""
        found = [(name, round(margin, 3)) for name, margin in self.margins(terms, placed).items() if margin >= ASSIGNED]
        return dict(sorted(found, key=lambda each: -each[1]))

    def to_bytes(self) -> bytes:
        return encode({"topics": {name: asdict(topic) for name, topic in sorted(self.topics.items())}})

    @classmethod
    def from_bytes(cls, data: bytes, origin: str) -> "TopicSet":
        return decode(data, origin, lambda ours: cls({name: Topic(**each) for name, each in ours["topics"].items()}))

    @cached_property
    def _postings(self) -> dict[str, list[tuple[str, float]]]:
        postings: dict[str, list[tuple[str, float]]] = {}
        for name, topic in self.topics.items():
            for term, weight in topic.weights.items():
                postings.setdefault(term, []).append((name, weight))
        return postings


NO_TOPICS = TopicSet({})


def topic_key(name: str) -> str:
    return " ".join(name.casefold().split())


def record_terms(gist: Mapping[str, int], semfeat: Semfeat | None = None) -> dict[str, int]:
    """A record's weights under the names that topics use."""
    fields = {"gist": gist} | ({"visual": semfeat.terms, "regions": semfeat.regions} if semfeat else {})
    return {f"{field}.{name}": weight for field, terms in fields.items() for name, weight in terms.items()}
