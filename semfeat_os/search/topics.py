"""A topic as the boosts and the probe of a query."""

from semfeat_os.gist.topics import ASSIGNED, Topic
from semfeat_os.schema.stored import StoredIndex
from semfeat_os.schema.taught import stored_topics
from semfeat_os.search.builder import Boosts
from semfeat_os.search.probes import ANSWER, KEEP, Probe

_LIKELY, _UNLIKELY = ASSIGNED - 0.2, -0.8
"""The margins that score `ANSWER` and `KEEP`."""
_GAIN = (ANSWER - KEEP) / (_LIKELY - _UNLIKELY)


def topic_boosts(stored: StoredIndex, name: str) -> Boosts:
    return {term: weight * _GAIN for term, weight in _named(stored, name).weights.items()}


def topic_probes(stored: StoredIndex, name: str) -> list[Probe]:
    """The rest of the topic's margin, which rescoring adds."""
    topic = _named(stored, name)
    bias = ANSWER + (topic.bias - _LIKELY) * _GAIN
    return [Probe({}, topic.direction * _GAIN, cosine=True, bias=bias)] if topic.vector else []


def _named(stored: StoredIndex, name: str) -> Topic:
    topics = stored_topics(stored)
    return topics.topics[topics.find(name)]
