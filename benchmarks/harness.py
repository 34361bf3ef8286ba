"""What the benchmarks share: the data folder, indexes of it, and a memory of embeddings between runs."""

import hashlib
import os
import sqlite3
import threading
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from semfeat_os import IndexChoices, IngestOptions, PictureIndex
from semfeat_os.cluster.connection import Cluster, ConnectionOptions, path
from semfeat_os.encoders.encoder import CONVERSION, Embedded, Encoder
from semfeat_os.runs.models import Models
from semfeat_os.settings import cache_dir
from semfeat_os.store.index import StoredIndex
from semfeat_os.store.vectors import read_vectors

DATA = Path(os.environ.get("SEMFEAT_DATA") or Path(__file__).resolve().parents[2] / "shared" / "data")


class RememberingModels(Models):
    """The real encoders, whose answers are kept on disk. For measuring quality, never speed."""

    def named(self, model: str) -> Encoder:
        encoder = super().named(model)
        if "encode_pixels" not in vars(encoder):
            width = encoder.checkpoint.config["model_cfg"]["embed_dim"]
            memory = Memory(f"{encoder.checkpoint.converted.name}-{CONVERSION}")
            encoder.encode_pixels = memory.around(encoder.encode_pixels, pack, partial(unpack, width))
            encoder.encode_image = lambda image: encoder.encode_pixels([encoder.framing.pixels(image)])[0]
            texts = memory.around(encoder.encode_texts, np.ndarray.tobytes, partial(np.frombuffer, dtype=np.float32))
            encoder.encode_texts = lambda many: np.stack(texts(many))
        return encoder


def pack(embedded: Embedded) -> bytes:
    return embedded.whole.tobytes() + (b"" if embedded.patches is None else embedded.patches.astype("f2").tobytes())


def unpack(width: int, data: bytes) -> Embedded:
    patches = np.frombuffer(data, "f2", offset=4 * width).astype(np.float32).reshape(-1, width)
    return Embedded(np.frombuffer(data, np.float32, width), patches if len(patches) else None)


class Memory:
    def __init__(self, name: str) -> None:
        self._database = sqlite3.connect(cache_dir() / f"embeddings-{name}.db", timeout=60, check_same_thread=False)
        self._database.executescript("PRAGMA synchronous = OFF; CREATE TABLE IF NOT EXISTS kept (key PRIMARY KEY, row)")
        self._turn = threading.Lock()

    def around(self, encode: Callable[[list[Any]], Any], to_bytes: Callable, from_bytes: Callable) -> Callable:
        def remembered(inputs: Sequence[Any]) -> list[Any]:
            keys = [
                hashlib.sha256(each.encode() if isinstance(each, str) else each.tobytes()).digest() for each in inputs
            ]
            with self._turn:
                found = {
                    key: self._database.execute("SELECT row FROM kept WHERE key = ?", (key,)).fetchone() for key in keys
                }
            if new := {key: each for key, each in zip(keys, inputs, strict=True) if not found[key]}:
                rows = [(key, to_bytes(row)) for key, row in zip(new, encode(list(new.values())), strict=True)]
                with self._turn, self._database:
                    self._database.executemany("REPLACE INTO kept VALUES (?, ?)", rows)
                found |= {key: (row,) for key, row in rows}
            return [from_bytes(found[key][0]) for key in keys]

        return remembered


def connect() -> Cluster:
    """The cluster at SEMFEAT_URL, or else the local node."""
    return Cluster.connect(ConnectionOptions(os.environ.get("SEMFEAT_URL")))


def drop(cluster: Cluster, name: str) -> None:
    cluster.request("DELETE", path(name), params={"ignore_unavailable": True})


def ingested(name: str, manifests: Sequence[Path], choices: IndexChoices, models: Models | None = None) -> PictureIndex:
    """A new index `bench-NAME`, made by the real ingest."""
    photos = PictureIndex(connect(), f"bench-{name}", models or RememberingModels())
    drop(photos.cluster, photos.name)
    summary = photos.ingest(manifests, IngestOptions(choices))
    if summary.failed:
        raise SystemExit(f"{summary.failed} records of {name} failed.")
    return photos


def stored_vectors(stored: StoredIndex) -> tuple[list[str], np.ndarray]:
    """Every record's id and embedding, ordered by id."""
    found = sorted(read_vectors(stored, {"match_all": {}}), key=lambda each: each.id)
    return [each.id for each in found], np.stack([each.embedding for each in found])


def table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Prints Markdown."""
    lines = [header, ["---"] * len(header), *([f"{x:.3f}" if isinstance(x, float) else x for x in row] for row in rows)]
    print("\n".join(f"| {' | '.join(map(str, line))} |" for line in lines), end="\n\n", flush=True)
