"""From what a user asks for to the probes and clauses that answer it."""

import math
import re
from collections.abc import Callable, Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from semfeat_os.arrays import Floats, top
from semfeat_os.concepts.lexicon import Lexicon, prompt
from semfeat_os.errors import NotFoundError
from semfeat_os.knowledge.store import shipped_wordnet
from semfeat_os.search.boosts import gist_boosts, label_bonus
from semfeat_os.search.builder import Plan
from semfeat_os.search.filters import filter_clauses, find_concept
from semfeat_os.search.fusion import Words, is_code
from semfeat_os.search.guard import means_blocked, screened
from semfeat_os.search.probes import (
    Probe,
    example_probe,
    feedback_probes,
    name_probe,
    named_probe,
    sentence_probe,
    with_regions,
)
from semfeat_os.search.query import Query
from semfeat_os.search.topics import topic_boosts, topic_probes
from semfeat_os.store.index import StoredIndex
from semfeat_os.store.vectors import read_vectors

if TYPE_CHECKING:
    from PIL.Image import Image

    from semfeat_os.encoders.encoder import Encoder


_ARTICLE = re.compile(r"^(an?|the|some)\s+", re.IGNORECASE)
_NAME_WORDS = 3
_EXAMPLE_BESIDE_TEXT = 0.4

_NEIGHBOURS = 8
_CANDIDATES = 32
_SCOUT_TERMS = 8


def plan_query(stored: StoredIndex, query: Query, encoder: Callable[[], "Encoder"]) -> Plan:
    """`encoder` is called only for a picture, or for text that is not a concept's name."""
    bank, lexicon, text = stored.bank, stored.bank.lexicon, query.text.strip()
    required, refused = filter_clauses(stored, query.filters, query.exclude)
    if query.like:
        refused.append({"ids": {"values": list(query.like)}})
    named, words = _named(lexicon, text), Words.from_text(text, stored)
    picture_weight, text_weight = query.weights
    matches = words.clauses(text_weight, bool(text) and _may_be_name(lexicon, text, named))
    if not picture_weight:
        return Plan(bank, text=matches, required=required, refused=refused)
    typed, allowed = text, screened(lexicon, text)
    text = allowed or ""
    blocked = [name for name in query.concepts if screened(lexicon, name) != name]
    named = _named(lexicon, text) if text else None
    probe = _text_probe(stored, text, encoder) if text and named is None else None
    if blocked or allowed is None or (text and named is None and probe is None):
        own = Words.from_text(" ".join([typed, *blocked]).strip(), stored)
        required += own.all_present() or [{"match_none": {}}]
        said = "The safety rules keep this query from being guessed from pictures: only records' own text is searched."
        return Plan(bank, text=own.clauses(1, False), required=required, refused=refused, blocked=True, reading=said)

    # Weights are relative, and scaled to length one so that the cut-off means the same for any of them.
    length = math.hypot(*query.concepts.values())
    asked = {name: weight / length for name, weight in query.concepts.items()}
    probes = [_concept_probe(stored, find_concept(lexicon, name)).times(weight) for name, weight in asked.items()]
    if text:
        probes += [probe] if probe else [_concept_probe(stored, at) for at in [named] if at is not None]
        asked[text] = asked.get(text, 0) + 1
    probes += _example_probes(stored, query, encoder)
    probes += topic_probes(stored, query.topic) if query.topic else []
    topic = topic_boosts(stored, query.topic) if query.topic else {}
    labels = (label_bonus(stored.settings, lexicon, name, weight * picture_weight) for name, weight in asked.items())
    return Plan(
        bank,
        [probe.times(picture_weight) for probe in probes],
        features={name: boost * picture_weight for name, boost in topic.items()},
        labels=list(chain.from_iterable(labels)),
        # Gist follows from both the picture and the text, so it has no part in either alone.
        gist=gist_boosts(stored, asked, min(picture_weight, text_weight)),
        literal=words.all_present(),
        text=matches,
        required=required,
        refused=refused,
        reading=f"Pictures were searched for {text!r}, by the safety rules." if text != typed else "",
    )


def _may_be_name(lexicon: Lexicon, text: str, named: int | None) -> bool:
    """Whether a record that has exactly this text is surely meant. One with "dog", "space" or "5" in it is not."""
    several = len(text.split()) > 1
    if named is not None:
        return lexicon.columns["kind"][named] == "place" or (several and text.istitle())
    if several or not text.isalpha():
        return several or is_code(text) or not text.isdigit()
    return not text.islower() or not shipped_wordnet().senses(text)


def _named(lexicon: Lexicon, text: str) -> int | None:
    found = lexicon.find(text)
    return lexicon.find(_ARTICLE.sub("", text)) if found is None else found


def _concept_probe(stored: StoredIndex, position: int) -> Probe:
    return named_probe(stored.bank, position, _has_regions(stored))


def _text_probe(stored: StoredIndex, text: str, encoder: Callable[[], "Encoder"]) -> Probe | None:
    """None if the model reads it as something that is blocked."""
    embeddings = encoder().encode_texts([text])
    if means_blocked(stored.bank, encoder(), embeddings):
        return None
    if len(text.split()) > _NAME_WORDS:
        return sentence_probe(stored.bank, embeddings[0])
    probe = name_probe(stored.bank, encoder().encode_texts([prompt(text.rstrip(" ."))])[0])
    return with_regions(stored.bank, probe, None) if _has_regions(stored) else probe


def _has_regions(stored: StoredIndex) -> bool:
    return stored.settings.has_regions and bool(stored.field("semfeat.regions"))


def _example_probes(stored: StoredIndex, query: Query, encoder: Callable[[], "Encoder"]) -> list[Probe]:
    embeddings: list[Floats] = [stored_embedding(stored, id_) for id_ in query.like]
    embeddings += [_embedding(encoder(), picture) for picture in query.images]
    if query.text.strip() or query.concepts:
        return [example_probe(stored.bank, embedding).times(_EXAMPLE_BESIDE_TEXT) for embedding in embeddings]
    if len(embeddings) == 1 and query.rescore and (near := neighbours(stored, embeddings[0], query.like)) is not None:
        return feedback_probes(stored.bank, embeddings[0], near)
    return [example_probe(stored.bank, embedding) for embedding in embeddings]


def stored_embedding(stored: StoredIndex, id_: str) -> Floats:
    query = {"ids": {"values": [id_]}}
    if found := next(read_vectors(stored, query, None, 1), None):
        return found.embedding
    if stored.cluster.search(stored.name, {"query": query, "_source": False})["hits"]["hits"]:
        raise NotFoundError(f"The record {id_!r} has no concepts yet. Run `semfeat enrich` first.")
    raise NotFoundError(f"There is no record {id_!r} in {stored.name!r}. Give an id as `search` prints it.")


def neighbours(stored: StoredIndex, embedding: Floats, others_than: Sequence[str]) -> Floats | None:
    """(m, d) embeddings of the nearest records that one short query finds."""
    bank = stored.bank
    refused = [{"ids": {"values": list(others_than)}}] if others_than else []
    plan = Plan(bank, [example_probe(bank, embedding, count=_SCOUT_TERMS)], refused=refused)
    if not (found := [each.embedding for each in read_vectors(stored, plan.query(), None, _CANDIDATES)]):
        return None
    near = np.stack(found)
    return near[top(bank.frame.place_images(near) @ bank.frame.place_images(embedding), _NEIGHBOURS)]


def _embedding(encoder: "Encoder", picture: "bytes | str | Path | Image") -> Floats:
    from semfeat_os.pictures.decode import open_example

    return encoder.encode_image(open_example(picture, encoder.framing.side)[1]).whole
