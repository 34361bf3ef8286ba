"""MAP@100 with no model, in one plain request, beside dense cosine; and what `semfeat.words` costs."""

import argparse
import time

import orjson

from benchmarks.harness import DATA, RememberingModels, drop, ingested, stored_vectors, table
from benchmarks.tasks import DEPTH, SENTENCES, TASKS, Task
from semfeat_os import IndexChoices, PictureIndex, Query
from semfeat_os.cluster.bulk import Action, BulkWriter
from semfeat_os.cluster.connection import path
from semfeat_os.cluster.scan import scan
from semfeat_os.concepts.semfeat import Extractor
from semfeat_os.concepts.words import Wording
from semfeat_os.evaluation.metrics import Ranking
from semfeat_os.records import Json
from semfeat_os.schema.mapping import new_index
from semfeat_os.search.templates import install_templates


def ranking(photos: PictureIndex, endpoint: str, body: Json) -> Ranking:
    params = {"filter_path": "hits.hits._id,hits.hits._score"}
    answer = photos.cluster.request("POST", path(photos.name) + endpoint, body, params)
    return [(hit["_id"], hit["_score"]) for hit in answer.get("hits", {}).get("hits", [])]


def by_template(photos: PictureIndex, task: Task, **more: object) -> float:
    def body(query: Query) -> Json:
        name, params = ("similar", {"id": query.like[0]}) if query.like else ("search", {"q": query.text})
        return {"id": f"semfeat-{name}", "params": params | {"size": DEPTH} | more}

    return task.score({id_: ranking(photos, "/_search/template", body(query)) for id_, query in task.queries().items()})


def by_search_bar(photos: PictureIndex, task: Task) -> float:
    """As the Lucene mode of Dashboards sends it."""
    bodies = {id_: {"query": {"query_string": {"query": each.text}}} for id_, each in task.queries().items()}
    return task.score({id_: ranking(photos, "/_search", body | {"size": DEPTH}) for id_, body in bodies.items()})


def bytes_a_record(photos: PictureIndex, excludes: list[str]) -> float:
    """On disk in one segment, in a copy of the index without the fields `excludes`."""
    cluster, name = photos.cluster, f"{photos.name}-copy"
    drop(cluster, name)
    cluster.request("PUT", path(name), new_index(min(photos.stored().marks, key=str), 1))
    hits = list(scan(cluster, photos.name, {"_source": {"excludes": excludes}}))
    actions = (Action({"index": {"_index": name, "_id": hit["_id"]}}, orjson.dumps(hit["_source"])) for hit in hits)
    if any(outcome.error for outcome in list(BulkWriter(cluster).write(actions))):
        raise SystemExit(f"{name} refused a record.")
    cluster.refresh(name)
    cluster.request("POST", path(name, "_forcemerge"), params={"max_num_segments": 1})
    cluster.refresh(name)
    segments = cluster.request("GET", path("_cat", "segments", name), params={"format": "json", "bytes": "b"})
    drop(cluster, name)
    return sum(int(segment["size"]) for segment in segments if segment["searchable"] == "true") / len(hits)


def wording_ms(photos: PictureIndex) -> float:
    bank = photos.stored().bank
    semfeats, wording = Extractor(bank).extract(stored_vectors(photos.stored())[1]), Wording(bank.lexicon)
    started = time.thread_time()
    for semfeat in semfeats:
        wording.text(semfeat, {})
        wording.label_text(semfeat.labels)
    return (time.thread_time() - started) * 1000 / len(semfeats)


def measure(model: str) -> None:
    models, rows, costs = RememberingModels(), [], []
    for collection in ("objects", "scenes"):
        photos = ingested("templates", [DATA / collection / "records.jsonl"], IndexChoices(model), models)
        install_templates(photos.stored())
        for task in (task for task in TASKS if task.collection == collection):
            dense, ours = task.dense(photos), by_template(photos, task)
            rows.append([task, dense, ours, ours / dense, by_search_bar(photos, task) if task.kind == "words" else ""])
        words = bytes_a_record(photos, ["semfeat.thumbnail"])
        words -= bytes_a_record(photos, ["semfeat.thumbnail", "semfeat.words"])
        costs.append([collection, round(words), wording_ms(photos)])
    table([f"`{model}`", "dense", "template", "of dense", "search bar"], rows)
    table(["`semfeat.words`", "bytes a record", "CPU ms a record"], costs)

    photos = ingested("templates", [DATA / "sentences" / "captioned.jsonl"], IndexChoices(model), models)
    weights = (0, 0.25, 0.5, 0.75, 1)
    scores = [by_template(photos, SENTENCES, image_weight=weight) for weight in weights]
    table(["`image_weight`", *map(str, weights)], [["captioned sentences", *scores]])
    drop(photos.cluster, photos.name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", default=["best", "fast"])
    for model in parser.parse_args().models:
        measure(model)


if __name__ == "__main__":
    main()
