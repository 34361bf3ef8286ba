"""A topic as the boosts and the probe of a query, and as a stored template that any HTTP client can run."""

from collections.abc import Callable, Iterable
from contextlib import suppress

import orjson

from semfeat_os.cluster.connection import RequestRefused, path
from semfeat_os.gist.topics import ASSIGNED, Topic
from semfeat_os.records import Json
from semfeat_os.search.boosts import Boosts
from semfeat_os.search.builder import Plan, search_body
from semfeat_os.search.column import any_of
from semfeat_os.search.probes import Probe
from semfeat_os.search.scoring import ANSWER, KEEP, TOPIC_SLACK, TOPIC_UNLIKELY, WIDEST_WINDOW
from semfeat_os.store.index import StoredIndex, stored_topics
from semfeat_os.store.keywords import has_keyword

_LIKELY = ASSIGNED - TOPIC_SLACK
_GAIN = (ANSWER - KEEP) / (_LIKELY - TOPIC_UNLIKELY)

_FILTERS = '[{{#filters}}{{#toJson}}.{{/toJson}},{{/filters}} {"match_all": {}}]'


def topic_boosts(stored: StoredIndex, name: str) -> Boosts:
    return {term: weight * _GAIN for term, weight in _named(stored, name).weights.items()}


def topic_probes(stored: StoredIndex, name: str) -> list[Probe]:
    """The rest of the topic's margin, which rescoring adds."""
    topic = _named(stored, name)
    bias = ANSWER + (topic.bias - _LIKELY) * _GAIN
    return [Probe({}, topic.direction * _GAIN, cosine=True, bias=bias)] if topic.vector else []


def topic_match(stored: StoredIndex, name: str, scores: Callable[[Boosts, list[Probe], float], Json]) -> Json:
    """Records that have the topic, or nearly. The score also finds them before the topic is applied."""
    assigned = has_keyword(stored.settings, "topics", stored_topics(stored).find(name))
    return any_of([assigned, scores(topic_boosts(stored, name), topic_probes(stored, name), ANSWER)])


def _named(stored: StoredIndex, name: str) -> Topic:
    topics = stored_topics(stored)
    return topics.topics[topics.find(name)]


def template_id(index: str, topic: str) -> str:
    """An id cannot hold "#"."""
    return f"semfeat-topic:{index}:{topic}".replace("%", "%25").replace("#", "%23")


def sync_templates(stored: StoredIndex, names: Iterable[str]) -> bool:
    """Writes these topics' templates, or deletes those of removed ones. False where the cluster refuses scripts."""
    topics = stored_topics(stored).topics
    try:
        for name in names:
            place = path("_scripts", template_id(stored.name, name))
            if name in topics:
                script = {"lang": "mustache", "source": _template(stored, name)}
                stored.cluster.request("PUT", place, {"script": script})
            else:
                with suppress(RequestRefused):
                    stored.cluster.request("DELETE", place)
    except RequestRefused:
        return False
    return True


def _template(stored: StoredIndex, topic: str) -> str:
    plan = Plan(stored.bank, topic_probes(stored, topic), topic_boosts(stored, topic))
    body = search_body(plan, ranked=True, size=0, offset=0, window=WIDEST_WINDOW if plan.probes else None)
    body["query"]["bool"]["filter"] = None
    del body["size"]
    # JSON has two opening braces together only inside a string, where mustache must not see them.
    fixed = orjson.dumps(body).decode().replace("{{", r"\u007b\u007b").replace('"filter":null', f'"filter":{_FILTERS}')
    return '{"size":"{{size}}{{^size}}10{{/size}}","from":"{{from}}{{^from}}0{{/from}}",' + fixed[1:]
