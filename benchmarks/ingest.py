"""The whole `semfeat ingest` command beside pipelines that only embed the same photos with the same model."""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.harness import DATA, connect, drop, table
from semfeat_os.settings import cache_dir, sample_dir

INDEX = "bench-ingest"
LARGE_DISTINCT, LARGE_COPIES = 50, 12


def large_photos() -> Path:
    """600 JPEGs of 12 MP and about 3 MB: Flickr photos enlarged and given a sensor's noise, each saved 12 times.

    Each copy ends in a byte of its own, since ingest encodes the same bytes only once.
    """
    folder = cache_dir() / "benchmark-12mp-distinct"
    if not folder.exists():
        unfinished = folder.with_suffix(".part")
        unfinished.mkdir(exist_ok=True)
        noise = np.random.default_rng(0).normal(0, 4, (3000, 4000, 1)).astype(np.int16)
        for file in sorted((DATA / "sentences" / "images").iterdir())[:LARGE_DISTINCT]:
            pixels = np.asarray(Image.open(file).convert("RGB").resize((4000, 3000))) + noise
            first = unfinished / f"0-{file.name}"
            Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(first, quality=92)
            for copy in range(1, LARGE_COPIES):
                (unfinished / f"{copy}-{file.name}").write_bytes(first.read_bytes() + bytes([copy]))
        unfinished.rename(folder)
    return folder


def timed(*arguments: object) -> tuple[float, float, str]:
    """A Python process's seconds, peak megabytes and output."""
    started = time.perf_counter()
    with subprocess.Popen([sys.executable, "-m", *map(str, arguments)], stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{arguments} failed.")
    return time.perf_counter() - started, usage.ru_maxrss / 1024, output


def ingest(model: str, folder: Path) -> tuple[float, float, str]:
    drop(connect(), INDEX)
    return timed("semfeat_os", "ingest", folder, "--model", model, "--index", INDEX, "--device", "cpu")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", default=["best", "fast"])
    parser.add_argument("--photos", nargs="+", default=["objects", "12mp"], help="sets in the data folder, or 12mp")
    parser.add_argument("--baselines", nargs="+", default=["torch", "onnx"])
    options = parser.parse_args()
    header = [f"{kind}: {part}" for kind in options.baselines for part in ("process", "loop")]
    for model in options.models:
        # The one-time work of both sides: conversion, export, and storing the bank in the cluster.
        ingest(model, sample_dir())
        timed("benchmarks.baselines", "onnx", model, sample_dir())
        rows = []
        for name in options.photos:
            folder = large_photos() if name == "12mp" else DATA / name / "images"
            count = sum(1 for _ in folder.iterdir())
            seconds, megabytes, _ = ingest(model, folder)
            runs = [timed("benchmarks.baselines", kind, model, folder) for kind in options.baselines]
            pairs = [(whole, float(loop)) for whole, _, loop in runs]
            rates = [f"{count / each:.1f}" for each in (seconds, *(part for pair in pairs for part in pair))]
            ratios = [f"{min(parts) / seconds:.2f}x" for parts in zip(*pairs, strict=True)]
            rows.append([f"{name} ({count})", *rates, *ratios, f"{megabytes:.0f}"])
        table([f"`{model}`, photos/s", "semfeat ingest", *header, "to process", "to loop", "peak MB"], rows)
    drop(connect(), INDEX)


if __name__ == "__main__":
    main()
