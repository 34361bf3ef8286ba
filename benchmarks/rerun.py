"""The time of an `ingest` that finds nothing changed, and peak memory at ten times the input.

Every figure is of the real command, as a whole process. Run it as `python -m benchmarks.rerun`.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import orjson

from benchmarks.harness import connect, drop, ingested, table
from semfeat_os import IndexChoices, PictureIndex, SourceOptions
from semfeat_os.annotation.claims import LOOSE
from semfeat_os.annotation.stamp import Stamp
from semfeat_os.cluster.bulk import Action, BulkWriter
from semfeat_os.cluster.scan import scan
from semfeat_os.runs.jobs import new_job, versioned
from semfeat_os.settings import sample_dir
from semfeat_os.sources.reading import read_sources

# A child's peak starts from its parent's, so a small process stands between.
PEAK = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def linked(folder: Path, photos: list[Path], count: int, distinct: bool = False) -> Path:
    """Ten subfolders of hard links, each named after its photo, or of copies that end in bytes of their own."""
    for number in range(count):
        part, photo = folder / str(number % 10), photos[number // 10 % len(photos)]
        part.mkdir(parents=True, exist_ok=True)
        if distinct:
            (part / f"{number}-{photo.name}").write_bytes(photo.read_bytes() + str(number).encode())
        else:
            os.link(photo, part / f"{number}-{photo.name}")
    return folder


def filled(name: str, originals: Path, links: Path) -> PictureIndex:
    """The originals go through the real ingest. Each link gets its original's whole record, stamped anew."""
    photos = ingested(name, [originals], IndexChoices("fast"))
    settings = photos.stored().settings
    records = {Path(hit["_id"]).name: hit["_source"] for hit in scan(photos.cluster, photos.name, {})}

    def copies() -> Iterator[Action]:
        for record in read_sources([links], SourceOptions()):
            (job,) = versioned([new_job(record, LOOSE, settings)])
            source = records[Path(record.id).name.partition("-")[2]]
            stamp = replace(Stamp.from_terms(source["semfeat"]["stamp"]), file=job.stamp.file)
            copy = source | {"image": record.picture.location, "semfeat": source["semfeat"] | {"stamp": stamp.terms()}}
            yield Action({"index": {"_index": photos.name, "_id": record.id}}, orjson.dumps(copy))

    if any(outcome.error for outcome in BulkWriter(photos.cluster).write(copies())):
        raise SystemExit("A copy was refused.")
    photos.cluster.refresh(photos.name)
    return photos


def copied_sample(work: Path) -> tuple[Path, list[Path]]:
    originals = shutil.copytree(sample_dir(), work / "originals")
    return originals, sorted(originals.glob("*.jpg"))


def measured(url: str, index: str, folder: Path, expected: str) -> tuple[int, float, float]:
    """Records, seconds and peak MB. Every record must come out as `expected`."""
    command = ["-m", "semfeat_os", "ingest", str(folder), "--model", "fast", "--json", "--url", url, "--index", index]
    started = time.monotonic()
    said = subprocess.run([sys.executable, "-c", PEAK, sys.executable, *command], stdout=subprocess.PIPE, check=True)
    seconds = time.monotonic() - started
    summary, _, peak = said.stdout.decode().strip().rpartition("\n")
    counts = json.loads(summary)
    if counts[expected] != counts["offered"]:
        raise SystemExit(f"Not every record was {expected}: {counts}")
    return counts["offered"], seconds, int(peak) / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=100_000, help="unchanged records; 0 skips them")
    parser.add_argument("--encoded", type=int, default=3_000, help="pictures in the larger first run; 0 skips it")
    asked, cluster, rows = parser.parse_args(), connect(), []

    def compare(kind: str, folder: Path, index: str, expected: str) -> None:
        first = None
        for part in (folder / "0", folder):
            if expected == "encoded":
                drop(cluster, index)
            records, seconds, peak = measured(cluster.url, index, part, expected)
            first = first or peak
            rows.append([kind, f"{records:,}", f"{seconds:.1f}", f"{peak:.0f}", f"{peak / first - 1:+.1%}"])
        drop(cluster, index)

    with tempfile.TemporaryDirectory() as temporary:
        work = Path(temporary).resolve()
        originals, files = copied_sample(work)
        if asked.records:
            links = linked(work / "many", files, asked.records)
            compare("Rerun, nothing changed", links, filled("rerun", originals, links).name, "unchanged")
        if asked.encoded:
            copies = linked(work / "new", files, asked.encoded, distinct=True)
            compare("First run, `fast`", copies, "bench-first-run", "encoded")
    table(["Run", "Records", "Seconds", "Peak MB", "Growth"], rows)


if __name__ == "__main__":
    main()
