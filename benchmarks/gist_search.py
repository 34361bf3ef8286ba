"""Search with and without gist: the five tasks, plain `match` queries for broad words, and what gist costs."""

import argparse
import time
from statistics import fmean

import numpy as np
import orjson

from benchmarks.harness import DATA, RememberingModels, drop, ingested, table
from benchmarks.tasks import COLLECTIONS, DEPTH, TASKS, Task
from semfeat_os import IndexChoices, PictureIndex
from semfeat_os.cluster.scan import scan
from semfeat_os.evaluation.metrics import Ranking, precision
from semfeat_os.runs.models import annotator_for
from semfeat_os.training.records import read_seen

# Model-labelled from the class names. Cartoon animals count as animals.
BIRDS = "emu, flamingo, ibis, pigeon, rooster"
BROAD = {
    "animal": f"{BIRDS}, ant, bass, cougar face, crayfish, crocodile head, dalmatian, dolphin, garfield, hawksbill, "
    "hedgehog, lobster, octopus, platypus, scorpion, snoopy, stegosaurus, tick, wild cat",
    "bird": BIRDS,
    "insect": "ant",
    "vehicle": "airplanes, car, ketch, motorbikes, schooner",
    "musical instrument": "electric guitar, mandolin",
}


def matched(photos: PictureIndex, text: str, size: int) -> Ranking:
    body = {"query": {"match": {"semfeat.words": text}}, "size": size, "_source": False}
    return [(hit["_id"], hit["_score"]) for hit in photos.cluster.search(photos.name, body)["hits"]["hits"]]


def r_precisions(photos: PictureIndex) -> dict[str, float]:
    task = Task("objects", "words")
    qrels = task.qrels()
    classes = {query.text: qrels[id_] for id_, query in task.queries().items()}
    found = {}
    for word, names in BROAD.items():
        grades = {id_: grade for name in names.split(", ") for id_, grade in classes[name].items()}
        ranked = [id_ for id_, _ in matched(photos, word, len(grades))]
        found[f'R-precision, `match` "{word}"'] = precision(ranked, grades, len(grades))
    return found | {"R-precision, mean of the five": fmean(found.values())}


def scores(indexes: dict[str, PictureIndex]) -> dict[str, float]:
    found = r_precisions(indexes["objects"])
    for task in (Task("objects", "words"), Task("scenes", "words")):
        run = {id_: matched(indexes[task.collection], query.text, DEPTH) for id_, query in task.queries().items()}
        found[f"MAP@100, `match`, {task}"] = task.score(run)
    return found | {f"MAP@100, `search`, {task}": task.ours(indexes[task.collection]) for task in TASKS}


def quality(model: str) -> None:
    models, columns = RememberingModels(), []
    for gist in (False, True):
        choices = IndexChoices(model, gist=gist)
        indexes = {x: ingested(f"gist-{x}", [DATA / x / "records.jsonl"], choices, models) for x in COLLECTIONS}
        columns.append(scores(indexes))
        for photos in indexes.values():
            drop(photos.cluster, photos.name)
    without, with_ = columns
    table(
        [f"`{model}`", "Without gist", "With gist", "Change"],
        [[name, score, with_[name], f"{with_[name] / score - 1:+.1%}"] for name, score in without.items()],
    )


def cost(model: str) -> None:
    """CPU time from empty caches, so it includes loading WordNet."""
    rows = []
    for manifest in ("objects/records", "scenes/tagged", "sentences/captioned"):
        photos = ingested("gist-cost", [DATA / f"{manifest}.jsonl"], IndexChoices(model))
        ids = [hit["_id"] for hit in scan(photos.cluster, photos.name, {"_source": False})]
        seen, annotator = list(read_seen(photos.stored(), ids).values()), annotator_for(photos.stored())
        semfeats = annotator.extractor.extract(np.stack([each.embedding for each in seen]))
        started = time.thread_time()
        pictures = zip(semfeats, seen, strict=True)
        gists = [annotator.finder.candidates(x, each.texts).ranked(annotator.ranker).weights for x, each in pictures]
        milliseconds = (time.thread_time() - started) / len(seen) * 1000
        sizes = fmean(map(len, gists)), fmean(len(orjson.dumps(gist)) for gist in gists)
        rows.append([f"`{manifest}`", f"{milliseconds:.2f}", *(f"{size:.0f}" for size in sizes)])
        drop(photos.cluster, photos.name)
    table([f"`{model}`", "CPU ms a record", "Gist concepts", "Bytes of JSON"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", default=["best", "fast"])
    parser.add_argument("--parts", nargs="+", choices=["quality", "cost"], default=["quality", "cost"])
    options = parser.parse_args()
    for model in options.models:
        for part in options.parts:
            {"quality": quality, "cost": cost}[part](model)


if __name__ == "__main__":
    main()
