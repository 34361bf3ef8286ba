"""From what a user asks for to the probes and clauses that answer it."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from semfeat_os.concepts.building import prompt
from semfeat_os.concepts.frame import Floats
from semfeat_os.schema.stored import StoredIndex
from semfeat_os.search.builder import Plan
from semfeat_os.search.examples import neighbours, stored_embedding
from semfeat_os.search.filters import filter_clauses, find_concept
from semfeat_os.search.fusion import fusion_weights, text_clauses
from semfeat_os.search.gist import gist_boosts
from semfeat_os.search.probes import Probe, concept_probe, example_probe, feedback_probes, name_probe, sentence_probe
from semfeat_os.search.query import Query

if TYPE_CHECKING:
    from semfeat_os.encoders.encoder import Encoder

_NAME_WORDS = 3
_EXAMPLE_BESIDE_TEXT = 0.4


def plan_query(stored: StoredIndex, query: Query, encoder: Callable[[], "Encoder"]) -> Plan:
    """`encoder` is called only for a picture, or for text that is not a concept's name."""
    bank, text = stored.bank, query.text.strip()
    required, refused = filter_clauses(stored, query.filters, query.exclude)
    if query.like:
        refused.append({"ids": {"values": list(query.like)}})
    named = bank.lexicon.find(text) if text else None
    picture_weight, text_weight = fusion_weights(query.image_weight) if text else (1.0, 0.0)
    may_be_name = named is None or bank.lexicon.columns["kind"][named] == "place"
    words = text_clauses(text, stored.settings.search_fields, text_weight, may_be_name)

    probes = _concept_probes(stored, query)
    if text and picture_weight:
        probes.append(_text_probe(stored, text, encoder) if named is None else concept_probe(bank, named))
    probes += _example_probes(stored, query, encoder)
    features = {name: boost * picture_weight for name, boost in gist_boosts(stored, query).items() if picture_weight}
    return Plan(
        bank, [probe.times(picture_weight) for probe in probes if picture_weight], features, words, required, refused
    )


def _text_probe(stored: StoredIndex, text: str, encoder: Callable[[], "Encoder"]) -> Probe:
    short = len(text.split()) <= _NAME_WORDS
    (embedding,) = encoder().encode_texts([prompt(text.rstrip(" .")) if short else text])
    return (name_probe if short else sentence_probe)(stored.bank, embedding)


def _concept_probes(stored: StoredIndex, query: Query) -> list[Probe]:
    """Weights are relative, and scaled to length one so that the cut-off means the same for any of them."""
    length = sum(weight**2 for weight in query.concepts.values()) ** 0.5
    return [
        concept_probe(stored.bank, find_concept(stored.bank.lexicon, name)).times(weight / length)
        for name, weight in query.concepts.items()
    ]


def _example_probes(stored: StoredIndex, query: Query, encoder: Callable[[], "Encoder"]) -> list[Probe]:
    embeddings: list[Floats] = [stored_embedding(stored, id_) for id_ in query.like]
    embeddings += [encoder().encode_picture(picture) for picture in query.images]
    if query.text.strip() or query.concepts:
        return [example_probe(stored.bank, embedding).times(_EXAMPLE_BESIDE_TEXT) for embedding in embeddings]
    if len(embeddings) == 1 and query.rescore and (near := neighbours(stored, embeddings[0], query.like)) is not None:
        return feedback_probes(stored.bank, embeddings[0], near)
    return [example_probe(stored.bank, embedding) for embedding in embeddings]
