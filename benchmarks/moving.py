"""Moving a folder of photos, against ingesting it: `python -m benchmarks.moving [--photos N] [--timed N]`.

The photos are the evaluation data's, each made a file of its own by a few bytes after its end. With `--timed`, only so
many go through the model, that rate is carried over to all, and the rest get their embeddings from those.
"""

import argparse
import itertools
import tempfile
import time
from pathlib import Path

from benchmarks.harness import DATA, connect, drop, table
from semfeat_os import IndexChoices, IngestOptions, PictureIndex
from semfeat_os.runs.models import Models


def fill(folder: Path, photos: list[Path], numbers: range) -> None:
    for number in numbers:
        file = folder / f"day {number // 200}" / f"IMG_{number:05}.jpg"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(photos[number % len(photos)].read_bytes() + str(number).encode())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=int, default=10_000)
    parser.add_argument("--timed", type=int)
    parser.add_argument("--model", default="fast")
    arguments = parser.parse_args()
    total, timed = arguments.photos, arguments.timed or arguments.photos
    originals = sorted((DATA / "sentences" / "images").iterdir())
    options, cluster, models = IngestOptions(IndexChoices(arguments.model)), connect(), Models()
    photos = PictureIndex(cluster, "bench-moving", models)
    drop(cluster, photos.name)
    with tempfile.TemporaryDirectory() as scratch:
        old = Path(scratch) / "old"
        # Loading the model is left out, which a rate that is carried over would multiply.
        fill(old, originals, range(1))
        photos.ingest(old, options)
        fill(old, originals, range(1, timed))
        started = time.process_time()
        first = photos.ingest(old)
        scale, first_cpu = total / first.encoded, time.process_time() - started
        if timed < total:
            encoder = photos.encoder()
            real, seen = encoder.encode_pixels, []
            encoder.encode_pixels = lambda pixels: seen.extend(real(pixels)) or seen[-len(pixels) :]
            fill(old, originals, range(timed, timed + 16))
            photos.ingest(old)
            encoder.encode_pixels = lambda pixels: list(itertools.islice(itertools.cycle(seen), len(pixels)))
            fill(old, originals, range(timed + 16, total))
            photos.ingest(old)
        new, started = old.rename(old.with_name("new")), time.process_time()
        moved = PictureIndex(cluster, photos.name, Models()).ingest(new, IngestOptions(prune=True))
        cpu = time.process_time() - started
    rows = [
        [f"First run, from {first.encoded:,} timed", total, total, first.seconds * scale, first_cpu * scale],
        ["After the move, with --prune", photos.status().records, moved.encoded, moved.seconds, cpu],
    ]
    table(["Run", "Records", "Encoded", "Seconds", "CPU seconds of this process"], rows)
    print(f"{moved.moved:,} moved, in {moved.seconds / (first.seconds * scale):.1%} of the first run's time.")
    photos.delete()


if __name__ == "__main__":
    main()
