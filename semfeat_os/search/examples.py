"""Example pictures and records, as embeddings and probes."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from semfeat_os.arrays import Floats, top
from semfeat_os.errors import NotFoundError
from semfeat_os.search import scoring
from semfeat_os.search.builder import Plan
from semfeat_os.search.probes import Probe, example_probe, feedback_probes, subject_probe
from semfeat_os.search.query import Query
from semfeat_os.store.index import StoredIndex
from semfeat_os.store.vectors import read_vectors

if TYPE_CHECKING:
    from PIL.Image import Image

    from semfeat_os.encoders.encoder import Encoder


def example_embeddings(stored: StoredIndex, query: Query, encoder: Callable[[], "Encoder"]) -> list[Floats]:
    embeddings = [stored_embedding(stored, id_) for id_ in query.like]
    return embeddings + [_embedding(encoder(), picture) for picture in query.images]


def example_probes(stored: StoredIndex, query: Query, embeddings: Sequence[Floats]) -> list[Probe]:
    if query.text.strip() or query.concepts:
        weight = scoring.EXAMPLE_BESIDE_TEXT if query.cuts else scoring.EXAMPLE_BESIDE_GUESS
        return [subject_probe(stored.bank, embedding).times(weight) for embedding in embeddings]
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
    plan = Plan(bank, [example_probe(bank, embedding, count=scoring.SCOUT_TERMS)], refused=refused)
    if not (found := [each.embedding for each in read_vectors(stored, plan.query(), None, scoring.SCOUTED)]):
        return None
    near = np.stack(found)
    return near[top(bank.frame.place_images(near) @ bank.frame.place_images(embedding), scoring.FEEDBACK_RECORDS)]


def _embedding(encoder: "Encoder", picture: "bytes | str | Path | Image") -> Floats:
    from semfeat_os.pictures.decode import open_example

    return encoder.encode_image(open_example(picture, encoder.framing.side)[1]).whole
