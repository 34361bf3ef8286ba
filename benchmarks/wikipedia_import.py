"""Time and peak memory of the Wikipedia import on generated dumps: python -m benchmarks.wikipedia_import [PAGES...]"""

import argparse
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

from semfeat_os.knowledge.base import KnowledgeBase
from semfeat_os.knowledge.wikipedia import import_wikipedia
from tests.knowledge.dumps import synthetic_pages, write_dumps


def peak_megabytes() -> float:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6


def generate(folder: Path, pages: int) -> None:
    write_dumps(folder, synthetic_pages(pages))


def measure(folder: Path, pages: int) -> str:
    idle, wall, cpu = peak_megabytes(), time.perf_counter(), time.process_time()
    path = import_wikipedia(folder, folder / "wikipedia.kb").path
    wall, cpu, peak = time.perf_counter() - wall, time.process_time() - cpu, peak_megabytes()
    start = time.process_time()
    base = KnowledgeBase.open(path)
    base.name(base.senses("another name 7")[0])
    first_answer = time.process_time() - start
    return (
        f"| {pages:,} | {len(base):,} | {len(base.up.targets):,} | {cpu:.1f} | {wall:.1f} | {peak:.0f} "
        f"| {peak - idle:.0f} | {path.stat().st_size / 1e6:.0f} | {first_answer * 1000:.1f} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", type=int, nargs="*", default=[100_000, 1_000_000])
    sizes = parser.parse_args().pages
    print("| Pages | Nodes | Edges | CPU s | Wall s | Peak MB | Above idle MB | File MB | Open and look up, ms |")
    print("|---" * 9 + "|")
    # A process for each step, so that no step's peak memory is another's.
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for pages in sizes:
            with TemporaryDirectory() as folder:
                pool.submit(generate, Path(folder), pages).result()
                print(pool.submit(measure, Path(folder), pages).result(), flush=True)


if __name__ == "__main__":
    main()
