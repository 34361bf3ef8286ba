"""The time to train many groups from stored vectors, and the rate of `apply`.

The records are jittered copies of real photos: each group is spread around one photo's nearest neighbours.
A copy has its own vector and its original's terms.
"""

import argparse
import time
from collections.abc import Iterator

import numpy as np
import orjson

from benchmarks.harness import DATA, drop, ingested, stored_vectors, table
from semfeat_os import IndexChoices, PictureIndex
from semfeat_os.annotation.annotator import Seen
from semfeat_os.annotation.vectors import pack_vector
from semfeat_os.api.training import GroupSources
from semfeat_os.arrays import top, unit
from semfeat_os.cluster.bulk import Action, BulkWriter
from semfeat_os.runs.models import annotator_for
from semfeat_os.training.options import TrainOptions

_NEIGHBOURS = 8
_STRAYS = 0.2


def records(photos: PictureIndex, real: np.ndarray, groups: int, size: int) -> Iterator[Action]:
    random, annotator = np.random.default_rng(0), annotator_for(photos.stored())
    semfeats, mean = annotator.annotate([Seen(row) for row in real]), photos.stored().bank.frame.image_mean
    for group, seed in enumerate(random.choice(len(real), groups, replace=False)):
        rows = random.choice(top(real @ real[seed], _NEIGHBOURS), size)
        strays = random.random(size) < _STRAYS
        rows[strays] = random.integers(len(real), size=strays.sum())
        jitter = unit(random.standard_normal((size, real.shape[1]), np.float32))
        for number, (row, vector) in enumerate(zip(rows, unit(real[rows] + 0.3 * jitter), strict=True)):
            semfeat = semfeats[row] | {"vector": pack_vector(vector, mean, 0)}
            source = {"group": f"album {group}", "uploader": f"user {random.integers(100)}", "semfeat": semfeat}
            yield Action({"index": {"_index": photos.name, "_id": f"{group}-{number}"}}, orjson.dumps(source))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="best")
    parser.add_argument("--groups", type=int, default=1000)
    parser.add_argument("--photos", type=int, default=300)
    parser.add_argument(
        "--apply-all", action="store_true", help="time `apply` on all records, not only on 2,000 real ones"
    )
    options = parser.parse_args()
    choices, manifest = IndexChoices(options.model), DATA / "sentences" / "captioned.jsonl"
    small, large = (ingested(f"training-{name}", [manifest], choices) for name in ("small", "large"))
    actions = records(large, unit(stored_vectors(small.stored())[1]), options.groups, options.photos)
    if any(outcome.error for outcome in BulkWriter(large.cluster).write(actions)):
        raise SystemExit("Some records were refused.")
    large.cluster.refresh(large.name)

    started, cpu = time.monotonic(), time.process_time()
    # Groups around nearby photos would be merged, and fewer models timed.
    training, _ = large.concepts.options(defer=True).train(GroupSources(indexed=True), TrainOptions(merge=False))
    seconds, cpu = time.monotonic() - started, time.process_time() - cpu
    row = [len(training.outcomes), options.photos, len(training.bank), f"{seconds:.1f}", f"{cpu:.1f}"]
    table(["groups", "photos each", "concepts learned", "seconds", "client CPU seconds"], [row])

    small.concepts.options(defer=True).include(training.bank)
    rows = []
    for photos in (small, large) if options.apply_all else (small,):
        cpu, summary = time.process_time(), photos.apply()
        rates = (summary.written / each for each in (summary.seconds, time.process_time() - cpu))
        rows.append([summary.written, *(f"{rate:.0f}" for rate in rates)])
    table(["records applied", "a second", "a second of client CPU"], rows)
    for photos in (small, large):
        drop(photos.cluster, photos.name)


if __name__ == "__main__":
    main()
