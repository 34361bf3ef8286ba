"""MAP@100 with no model, in one plain request, beside dense cosine; and what `semfeat.words` costs."""

import argparse
import re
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
from semfeat_os.store.mapping import new_index
from semfeat_os.store.templates import install_templates


def ranking(photos: PictureIndex, endpoint: str, body: Json) -> Ranking:
    params = {"filter_path": "hits.hits._id,hits.hits._score"}
    answer = photos.cluster.request("POST", path(photos.name) + endpoint, body, params)
    return [(hit["_id"], hit["_score"]) for hit in answer.get("hits", {}).get("hits", [])]


def by_template(photos: PictureIndex, task: Task, **more: object) -> float:
    def body(query: Query) -> Json:
        name, params = ("similar", {"id": query.like[0]}) if query.like else ("search", {"q": query.text})
        return {"id": f"semfeat-{name}", "params": params | {"size": DEPTH} | more}

    return task.score({id_: ranking(photos, "/_search/template", body(query)) for id_, query in task.queries().items()})


def typed(text: str, size: int) -> Json:
    """As the Lucene mode of Dashboards sends it."""
    query = {"bool": {"must": [{"query_string": {"query": text, "analyze_wildcard": True}}]}}
    return {"query": query, "size": size, "_source": False}


def by_search_bar(photos: PictureIndex, task: Task, form: str) -> float | str:
    if task.kind != "words":
        return ""
    bodies = {id_: typed(form.format(query.text), DEPTH) for id_, query in task.queries().items()}
    return task.score({id_: ranking(photos, "/_search", body) for id_, body in bodies.items()})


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
            bars = [by_search_bar(photos, task, form) for form in ("{}", "semfeat.words:({})")]
            rows.append([task, dense, ours, ours / dense, *bars])
        words = bytes_a_record(photos, ["semfeat.thumbnail"])
        words -= bytes_a_record(photos, ["semfeat.thumbnail", "semfeat.words"])
        costs.append([collection, round(words), wording_ms(photos)])
    table([f"`{model}`", "dense", "template", "of dense", "search bar", "search bar, `semfeat.words:`"], rows)
    table(["`semfeat.words`", "bytes a record", "CPU ms a record"], costs)
    drop(photos.cluster, photos.name)


def exclusion(model: str) -> None:
    """The index has no captions. They only say which photos show what."""
    photos = ingested("templates", [DATA / "sentences" / "records.jsonl"], IndexChoices(model))
    rows = map(orjson.loads, (DATA / "sentences" / "captioned.jsonl").read_bytes().splitlines())
    captions = {row["id"]: row["caption"].lower() for row in rows}
    dogs, cats = ({id_ for id_ in captions if re.search(rf"\b{word}s?\b", captions[id_])} for word in ("dog", "cat"))
    dogs -= cats
    found = {
        text: {id_ for id_, _ in ranking(photos, "/_search", typed(text, len(captions)))}
        for text in ("dogs", "dogs -cat", "dogs -horse")
    }
    table(
        [f"Of {len(dogs)} dog photos without a cat", *found], [["found", *(len(dogs & ids) for ids in found.values())]]
    )
    best = [[captions[id_]] for id_, _ in ranking(photos, "/_search", typed("dog beach", 10))]
    table(["The captions of the top 10 for `dog beach`"], best)
    drop(photos.cluster, photos.name)


def fusion(model: str) -> None:
    photos = ingested("templates", [DATA / "sentences" / "captioned.jsonl"], IndexChoices(model))
    variants = {"text alone": {"image_weight": 0}, "default": {}, "picture alone": {"image_weight": 1}}
    scores = [by_template(photos, SENTENCES, **params) for params in variants.values()]
    table([f"`{model}`", *variants], [["captioned sentences", *scores]])
    drop(photos.cluster, photos.name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", default=["best", "fast"])
    parser.add_argument("--fusion", action="store_true", help="also the captioned sentences, which take minutes")
    options = parser.parse_args()
    for model in options.models:
        measure(model)
        exclusion(model)
        if options.fusion:
            fusion(model)


if __name__ == "__main__":
    main()
