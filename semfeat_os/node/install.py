"""Installs OpenSearch and its JDK from conda-forge."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from filelock import FileLock

from semfeat_os.errors import NodeError
from semfeat_os.node import account
from semfeat_os.records import Progress

CHANNEL = "conda-forge"
# OpenSearch 2 needs Java's security manager, which JDK 24 removed.
JDK_BY_MAJOR = {"2": "21.0.*", "3": "25.0.*"}
SYSTEM_CACHE = Path("/var/cache/semfeat")


def install(version: str, cache: Path, progress: Progress) -> Path:
    """The prefix that holds this version: in `cache`, or in `SYSTEM_CACHE` if the node's account cannot go there."""
    jdk = JDK_BY_MAJOR.get(version.partition(".")[0])
    if jdk is None:
        raise NodeError(f"The local node runs OpenSearch 2 or 3, not {version!r}.")
    account.make_passable(cache)
    programs = (cache if account.can_enter(cache) else SYSTEM_CACHE).resolve() / "opensearch"
    account.make_passable(programs)
    prefix = programs / version
    finished = prefix / ".installed"
    with FileLock(programs / f"{version}.lock"):
        if not finished.exists():
            downloads = programs / f"{version}.downloads"
            shutil.rmtree(prefix, ignore_errors=True)
            _fetch(version, jdk, prefix, downloads, progress)
            shutil.rmtree(downloads)
            (prefix / "libexec" / "opensearch" / "plugins").mkdir(exist_ok=True)
            _make_readable(prefix)
            finished.touch()
    return prefix


def _fetch(version: str, jdk: str, prefix: Path, downloads: Path, progress: Progress) -> None:
    import asyncio

    import rattler

    async def solve_and_install() -> None:
        packages = await rattler.solve(
            [CHANNEL],
            [f"opensearch =={version}", f"openjdk {jdk}"],
            gateway=rattler.Gateway(cache_dir=downloads / "channels"),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(packages, prefix, cache_dir=downloads / "packages", show_progress=False)

    task = f"Installing OpenSearch {version} (about 350 MB, once)"
    progress(task, 0, None)
    # On a thread of its own, since the caller's may already run an event loop, as in a notebook.
    pool = ThreadPoolExecutor(1)
    fetching = pool.submit(asyncio.run, solve_and_install())
    pool.shutdown(wait=False)
    if error := fetching.exception():
        raise NodeError(
            f"OpenSearch {version} cannot be installed from {CHANNEL}: {' '.join(str(error).split())[:300]}. "
            "Check the network and the free disk space, or name a cluster with --url."
        )
    progress(task, 1, 1)


def _make_readable(prefix: Path) -> None:
    """Undoes a strict umask, which would hide root's programs from the node's account."""
    for each in [prefix, *prefix.rglob("*")]:
        if not each.is_symlink():
            each.chmod(0o755 if each.stat().st_mode & 0o100 else 0o644)
