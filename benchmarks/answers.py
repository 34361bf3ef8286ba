"""What MAP does not show: empty answers, labels, exclusions, and finding a photo from a poor copy of it."""

import argparse
import io
import json
import random
import re
import tempfile
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from PIL import Image

from benchmarks.harness import DATA, RememberingModels, drop, ingested, stored_vectors, table
from benchmarks.tasks import SENTENCES, TASKS
from semfeat_os import IndexChoices, PictureIndex, Query
from semfeat_os.arrays import unit
from semfeat_os.cluster.scan import scan
from semfeat_os.pictures.decode import open_example

SPLITS = 4
Rows = list[list[object]]


def read_lines(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text().splitlines()]


def absent_classes(model: str, models: RememberingModels) -> Rows:
    """Indexes a random half of the `objects` classes, several times, and searches for all 50 names."""
    queries, qrels, answered = TASKS[0].queries(), TASKS[0].qrels(), defaultdict(list)
    for seed in range(SPLITS):
        present = random.Random(seed).sample(sorted(queries), len(queries) // 2)
        with tempfile.TemporaryDirectory() as folder:
            rows = [
                {"id": id_, "image": str(DATA / "objects/images" / f"{id_}.jpg")} for q in present for id_ in qrels[q]
            ]
            Path(folder, "half.jsonl").write_text("\n".join(map(json.dumps, rows)))
            photos = ingested("answers", [Path(folder, "half.jsonl")], IndexChoices(model), models)
        for id_, query in queries.items():
            answered[id_ in present].append(bool(photos.search(query.text)))
    return [
        ["Absent classes that return nothing", 1 - fmean(answered[False])],
        ["Present classes that return hits", fmean(answered[True])],
    ]


def survivors(photos: PictureIndex) -> Rows:
    qrels, kept = SENTENCES.qrels(), []
    for id_, query in SENTENCES.queries().items():
        if qrels[id_].keys() & {hit.id for hit in photos.search(replace(query, k=10))}:
            kept.append(bool(qrels[id_].keys() & {hit.id for hit in photos.search(query.text)}))
    return [["Right photos in the top 10 that survive the cut-off", fmean(kept)]]


def dogs(photos: PictureIndex) -> Rows:
    captions = read_lines(DATA / "sentences" / "captioned.jsonl")
    with_dog = {row["id"] for row in captions if re.search(r"\b(dogs?|pupp(y|ies))\b", row["caption"].lower())}
    labelled = {hit["_id"] for hit in scan(photos.cluster, photos.name, {"query": {"term": {"semfeat.labels": "dog"}}})}
    found, without_horse = (
        with_dog & {hit.id for hit in photos.search(Query("dogs", exclude=exclude, k=2000))}
        for exclude in ([], ["horse"])
    )
    return [
        ['Dog photos with the label "dog"', len(labelled & with_dog) / len(with_dog)],
        ['Photos with the label "dog" whose caption names one', len(labelled & with_dog) / len(labelled)],
        ["Dog photos that `dogs` returns", len(found) / len(with_dog)],
        ["Dog photos that `dogs --not horse` returns", len(without_horse) / len(with_dog)],
        ["The same, as a share of those that `dogs` returns", len(without_horse) / len(found)],
    ]


def copies(photos: PictureIndex, collection: str) -> Rows:
    """Each copy is 60% of the size, saved at JPEG quality 60."""
    ids, vectors = stored_vectors(photos.stored())
    first, dense = [], []
    for row in random.Random(0).sample(read_lines(DATA / collection / "records.jsonl"), 200):
        image, copy = Image.open(DATA / collection / row["image"]).convert("RGB"), io.BytesIO()
        image.resize((round(image.width * 0.6), round(image.height * 0.6))).save(copy, "JPEG", quality=60)
        first.append([hit.id for hit in photos.search(Query(images=[copy.getvalue()], k=1))] == [row["id"]])
        dense.append(
            ids[(unit(vectors) @ photos.encoder().encode_image(open_example(copy.getvalue(), 224)[1]).whole).argmax()]
            == row["id"]
        )
    return [
        [f"Copies of `{collection}` photos that find their original first", fmean(first)],
        ["The same by dense cosine", fmean(dense)],
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", default=["best", "fast"])
    for model in parser.parse_args().models:
        models = RememberingModels()
        rows = absent_classes(model, models)
        photos = ingested("answers", [DATA / "sentences" / "records.jsonl"], IndexChoices(model), models)
        rows += survivors(photos) + dogs(photos) + copies(photos, "sentences")
        photos = ingested("answers", [DATA / "objects" / "records.jsonl"], IndexChoices(model), models)
        table([f"`{model}`", "share"], rows + copies(photos, "objects"))
        drop(photos.cluster, photos.name)


if __name__ == "__main__":
    main()
