"""The second learning-to-rank model: each topic is a weighted sum of a record's terms, and so a native query."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property

from semfeat_os.errors import NotFoundError
from semfeat_os.gist.formats import decode, encode


@dataclass(frozen=True)
class Topic:
    weights: dict[str, float]
    """Above zero, by names such as "gist.dog" or "visual.dog". A record whose sum reaches 1 has the topic."""
    examples: int
    knowledge: str | None
    """The knowledge base whose names its gist terms are."""


@dataclass(frozen=True)
class TopicSet:
    topics: Mapping[str, Topic]

    def find(self, name: str) -> str:
        """The topic's own spelling of a name that is given in any letter case."""
        if found := next((known for known in self.topics if topic_key(known) == topic_key(name)), None):
            return found
        known = f"There are: {', '.join(list(self.topics)[:30])}." if self.topics else "None has been trained."
        raise NotFoundError(f"There is no topic {name!r}. {known} See `semfeat topics`.")

    def scores(self, terms: Mapping[str, float]) -> Counter[str]:
        sums: defaultdict[str, float] = defaultdict(float)
        for term, value in terms.items():
            for name, weight in self._postings.get(term, ()):
                sums[name] += weight * value
        return Counter(sums)

    def assigned(self, terms: Mapping[str, float]) -> dict[str, float]:
        """A record's topics with their scores, the highest first."""
        return {name: round(score, 3) for name, score in self.scores(terms).most_common() if score >= 1}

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


def record_terms(gist: Mapping[str, int], visual: Mapping[str, int]) -> dict[str, int]:
    """A record's weights under the names that topics use."""
    return {f"gist.{name}": x for name, x in gist.items()} | {f"visual.{name}": x for name, x in visual.items()}
