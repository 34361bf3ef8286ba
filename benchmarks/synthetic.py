"""Large indexes made from real photos' terms, written as `ingest` writes them."""

import json
import random
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import orjson

from benchmarks.harness import DATA, RememberingModels, drop, ingested
from semfeat_os import IndexChoices, PictureIndex
from semfeat_os.annotation.annotator import Seen, regions_of
from semfeat_os.annotation.stamp import Stamp, digest
from semfeat_os.annotation.vectors import unpack_vector
from semfeat_os.arrays import unit
from semfeat_os.cluster.bulk import Action, BulkWriter
from semfeat_os.cluster.scan import scan
from semfeat_os.ingest.run import open_for_ingest
from semfeat_os.parallel import chunks
from semfeat_os.records import Json, no_progress
from semfeat_os.runs.models import annotator_for

SETS = ("objects", "scenes", "sentences", "clutter", "mirflickr", "background")
VARIANTS = 50_000
DESKS = 10


def all_photos(model: str) -> PictureIndex:
    """The real photos, without `groups`, which is all flowers."""
    return ingested("all", [DATA / name / "images" for name in SETS], IndexChoices(model))


class Records:
    """50,000 variants, each a real photo moved a third of the way to another and run through the real annotator.

    A variant has its photo's regions. Further records repeat them with jittered weights. Each has a real caption
    and one of ten desks.
    """

    def __init__(self, model: str) -> None:
        photos, chance = all_photos(model), random.Random(0)
        real = [hit["_source"]["semfeat"] for hit in scan(photos.cluster, photos.name, {})]
        real.sort(key=lambda semfeat: semfeat["vector"])
        lines = (DATA / "sentences" / "other-captions.jsonl").read_text().splitlines()
        self._captions = [caption for line in lines for caption in json.loads(line)["captions"]]
        annotator = annotator_for(photos.stored())
        self._stamp = Stamp.from_settings(photos.stored().settings)

        def variant(semfeat: Json) -> Seen:
            mixed = 2 * unpack_vector(semfeat["vector"]) + unpack_vector(chance.choice(real)["vector"])
            return Seen(unit(mixed), thumbnail=semfeat["thumbnail"], regions=regions_of(semfeat))

        seen = (variant(real[number % len(real)]) for number in range(VARIANTS))
        self._variants = [semfeat for batch in chunks(seen, 256) for semfeat in annotator.annotate(batch)]
        chance.shuffle(self._variants)
        drop(photos.cluster, photos.name)

    def between(self, index: str, start: int, stop: int) -> Iterator[Action]:
        chance = np.random.default_rng(start)
        for number in range(start, stop):
            semfeat = self._variants[number % VARIANTS]
            weights = np.fromiter(semfeat["visual"].values(), float) * chance.uniform(
                0.85, 1.15, len(semfeat["visual"])
            )
            stamp = replace(self._stamp, file=digest(number), picture=digest(number, 1), text=digest(number, 2))
            source = {
                "caption": self._captions[chance.integers(len(self._captions))],
                "desk": f"desk{chance.integers(DESKS)}",
                "image": f"/archive/{number}.jpg",
                "semfeat": semfeat
                | {"visual": dict(zip(semfeat["visual"], np.ceil(weights).astype(int).tolist(), strict=True))}
                | {"stamp": stamp.terms()},
            }
            yield Action({"index": {"_index": index, "_id": str(number)}}, orjson.dumps(source))


def create(photos: PictureIndex, model: str, shards: int) -> None:
    open_for_ingest(
        photos.cluster, photos.name, IndexChoices(model, shards=shards), RememberingModels().named, no_progress
    )


def fill(photos: PictureIndex, records: Records, start: int, stop: int) -> None:
    for outcome in BulkWriter(photos.cluster).write(records.between(photos.name, start, stop)):
        if outcome.error:
            raise SystemExit(outcome.error)
    photos.cluster.refresh(photos.name)
