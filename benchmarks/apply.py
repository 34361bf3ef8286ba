"""The speed of recomputing every record from its stored vector. Run it as `python -m benchmarks.apply`."""

import argparse
import time
from dataclasses import replace

import orjson

from benchmarks.harness import DATA, drop, ingested, table
from semfeat_os import EnrichFields, EnrichOptions, IndexChoices, PictureIndex
from semfeat_os.cluster.bulk import Action, BulkWriter
from semfeat_os.cluster.connection import path
from semfeat_os.cluster.scan import scan


def enriched_copy(made: PictureIndex) -> PictureIndex:
    """The same pictures and captions in an index of a user's own."""
    cluster, own = made.cluster, PictureIndex(made.cluster, f"{made.name}-own", made.models)
    drop(cluster, own.name)
    cluster.request("PUT", path(own.name))
    copies = (
        Action({"index": {"_index": own.name, "_id": hit["_id"]}}, orjson.dumps(hit["_source"]))
        for hit in scan(cluster, made.name, {"_source": ["image", "caption"]})
    )
    list(BulkWriter(cluster).write(copies))
    fields = EnrichFields("image", ["caption"])
    own.enrich(EnrichOptions(IndexChoices(made.stored().settings.model), fields=fields, image_root=DATA))
    return own


def timed(photos: PictureIndex) -> list[object]:
    """Another K makes every record stale. The time includes loading the knowledge base and the final refresh."""
    photos.stored(fresh=True).change(lambda stored: replace(stored.settings, k=stored.settings.k + 1))
    started = time.monotonic()
    summary = photos.apply()
    seconds, status = time.monotonic() - started, photos.status()
    if not summary.written == status.current == status.records:
        raise SystemExit(f"Not every record was recomputed: {summary}, {status}")
    return [f"{summary.written:,}", f"{seconds:.1f}", f"{summary.written / seconds:.0f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="fast")
    parser.add_argument(
        "--manifest", default=DATA / "sentences" / "captioned.jsonl", help="pictures under the data folder"
    )
    asked = parser.parse_args()
    made = ingested("apply", [asked.manifest], IndexChoices(asked.model))
    rows = []
    for kind, photos in (("Made by ingest", made), ("Enriched", enriched_copy(made))):
        rows.append([kind, *timed(photos)])
        drop(photos.cluster, photos.name)
    table(["Index", "Records", "Seconds", "Records/s"], rows)


if __name__ == "__main__":
    main()
