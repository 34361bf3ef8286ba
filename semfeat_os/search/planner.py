"""From what a user asks for to the probes and clauses that answer it."""

import math
import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from semfeat_os.concepts.bank import Bank
from semfeat_os.concepts.building import prompt
from semfeat_os.concepts.frame import Floats
from semfeat_os.concepts.lexicon import Lexicon
from semfeat_os.schema.stored import StoredIndex
from semfeat_os.search.builder import Plan
from semfeat_os.search.examples import neighbours, stored_embedding
from semfeat_os.search.filters import filter_clauses, find_concept
from semfeat_os.search.fusion import fusion_weights, text_clauses
from semfeat_os.search.gist import gist_boosts
from semfeat_os.search.labels import label_bonus
from semfeat_os.search.learned import named_probe
from semfeat_os.search.probes import Probe, example_probe, feedback_probes, name_probe, sentence_probe
from semfeat_os.search.query import Query
from semfeat_os.search.topics import topic_probes

if TYPE_CHECKING:
    from semfeat_os.encoders.encoder import Encoder

_ARTICLE = re.compile(r"^(an?|the|some)\s+", re.IGNORECASE)
_NAME_WORDS = 3
_EXAMPLE_BESIDE_TEXT = 0.4


def plan_query(stored: StoredIndex, query: Query, encoder: Callable[[], "Encoder"]) -> Plan:
    """`encoder` is called only for a picture, or for text that is not a concept's name."""
    bank, lexicon, text = stored.bank, stored.bank.lexicon, query.text.strip()
    required, refused = filter_clauses(stored, query.filters, query.exclude)
    if query.like:
        refused.append({"ids": {"values": list(query.like)}})
    named = _named(lexicon, text)
    picture_weight, text_weight = fusion_weights(query.image_weight) if text else (1.0, 0.0)
    may_be_name = named is None or lexicon.columns["kind"][named] == "place"
    words = text_clauses(text, stored.settings.search_fields, text_weight, may_be_name)
    if not picture_weight:
        return Plan(bank, text=words, required=required, refused=refused)

    # Weights are relative, and scaled to length one so that the cut-off means the same for any of them.
    length = math.hypot(*query.concepts.values())
    weights = {name: weight / length for name, weight in query.concepts.items()}
    probes = [named_probe(bank, find_concept(lexicon, name)).times(weight) for name, weight in weights.items()]
    if text:
        probes.append(_text_probe(bank, text, encoder) if named is None else named_probe(bank, named))
        weights[text] = weights.get(text, 0) + 1
    probes += _example_probes(stored, query, encoder) + topic_probes(stored, query.topic)
    return Plan(
        bank,
        [probe.times(picture_weight) for probe in probes],
        {name: boost * picture_weight for name, boost in gist_boosts(stored, query).items()},
        [
            each
            for name in weights
            for each in label_bonus(stored.settings, lexicon, name, weights[name] * picture_weight)
        ],
        words,
        required,
        refused,
    )


def _named(lexicon: Lexicon, text: str) -> int | None:
    found = lexicon.find(text)
    return lexicon.find(_ARTICLE.sub("", text)) if found is None else found


def _text_probe(bank: Bank, text: str, encoder: Callable[[], "Encoder"]) -> Probe:
    short = len(text.split()) <= _NAME_WORDS
    (embedding,) = encoder().encode_texts([prompt(text.rstrip(" .")) if short else text])
    return (name_probe if short else sentence_probe)(bank, embedding)


def _example_probes(stored: StoredIndex, query: Query, encoder: Callable[[], "Encoder"]) -> list[Probe]:
    embeddings: list[Floats] = [stored_embedding(stored, id_) for id_ in query.like]
    embeddings += [encoder().encode_picture(picture) for picture in query.images]
    if query.text.strip() or query.concepts:
        return [example_probe(stored.bank, embedding).times(_EXAMPLE_BESIDE_TEXT) for embedding in embeddings]
    if len(embeddings) == 1 and query.rescore and (near := neighbours(stored, embeddings[0], query.like)) is not None:
        return feedback_probes(stored.bank, embeddings[0], near)
    return [example_probe(stored.bank, embedding) for embedding in embeddings]
