"""The OpenSearch node that is used when no cluster is named."""

import logging
import math
import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import psutil

from semfeat_os.errors import NodeError
from semfeat_os.node import account
from semfeat_os.node.process import POLL, State, is_alive, launch, log_file, wait_until_ready
from semfeat_os.records import Progress, no_progress
from semfeat_os.settings import cache_dir, data_dir

PINNED = "3.5.0"
# Not 9200, which the user's own OpenSearch may want later.
DEFAULT_PORT = 9270
STOP_TIMEOUT = 60.0
REVIVAL_SECONDS = 600.0
"""A node that dies again sooner than this is dying of the work, and would go on doing so."""
SYSTEM_DATA = Path("/var/lib/semfeat")


class LocalNode:
    """One node for each data folder. It listens on loopback, and runs until it is stopped."""

    def __init__(self, version: str = PINNED, folder: Path | None = None, port: int = DEFAULT_PORT) -> None:
        """`port` is where the search for a free one begins on the first start (0 for any). Later starts keep it."""
        self.version = version
        self.folder = (folder or data_dir() / "node").absolute()
        self.port = port
        self._revived_at = -math.inf

    def url(self) -> str | None:
        """Where the node answers, or None if it is not running."""
        with self._explaining():
            state = State.load(self.folder)
        return _url(state.port) if state.ready_process(self.folder) else None

    def start(self, progress: Progress = no_progress) -> str:
        """The URL of the node, which is first installed and started if need be."""
        if url := self.url():
            return url
        with self._explaining():
            self._create_folder()
            with self._lock():
                return self.url() or self._start(progress)

    def revive(self, url: str, progress: Progress = no_progress) -> bool:
        """Whether the node that was at `url` had died, and is back. One that was stopped on purpose stays so."""
        if self.url() == url:
            return False
        with self._explaining(), self._lock():
            if not self.url():
                if State.load(self.folder).pid is None:
                    raise NodeError("The local node was stopped. Run the command again, or `semfeat node start`.")
                if time.monotonic() - self._revived_at < REVIVAL_SECONDS:
                    raise NodeError(
                        f"The local node died again, perhaps for lack of memory. See {log_file(self.folder)}. Free "
                        "some memory, or raise SEMFEAT_NODE_HEAP if it ran out of heap, and run the command again."
                    )
                logging.getLogger(__name__).warning("The local node has died, and is being started again.")
                self._start(progress)
                self._revived_at = time.monotonic()
        if self.url() != url:
            raise NodeError(f"The local node has moved from {url} to {self.url()}. Run the command again.")
        return True

    def stop(self) -> bool:
        """Whether there was a node to stop."""
        if not self.folder.exists():
            return False
        with self._explaining(), self._lock():
            state = State.load(self.folder)
            process = state.any_process(self.folder)
            if process is None:
                return False
            replace(state, pid=None).save(self.folder)
            _end(process)
            return True

    def _start(self, progress: Progress) -> str:
        from semfeat_os.node.install import install

        folder = self.folder.resolve()
        state = State.load(folder)
        process = state.any_process(folder)
        if process is None:
            if not account.can_enter(folder):
                raise NodeError(
                    f"OpenSearch runs as {account.UNPRIVILEGED!r}, who cannot reach {folder}. "
                    "Move it out of the private folder, and leave a symbolic link in its place."
                )
            prefix = install(self.version, cache_dir(), progress)
            state = State(token=os.urandom(8).hex(), port=state.port)
            state.save(folder)
            process = launch(prefix, self.version, folder, state.port or self.port, state.marker(folder))
        task = "Starting the local OpenSearch node"
        progress(task, 0, None)
        port = wait_until_ready(process, folder)
        replace(state, port=port, pid=process.pid).save(folder)
        progress(task, 1, 1)
        return _url(port)

    def _create_folder(self) -> None:
        """Where the node's account cannot reach the folder, as under /root, it is a link to one in `SYSTEM_DATA`."""
        if self.folder.is_symlink() and not self.folder.exists():
            raise NodeError(
                f"The local node's data is missing: {self.folder} links to {self.folder.readlink()}. "
                "Restore that folder, or delete the link to start empty."
            )
        account.make_passable(self.folder.parent)
        if self.folder.exists() or account.can_enter(self.folder.parent):
            account.make_passable(self.folder)
            return
        account.make_passable(SYSTEM_DATA)
        elsewhere = Path(tempfile.mkdtemp(prefix="node-", dir=SYSTEM_DATA))
        elsewhere.chmod(0o755)
        try:
            self.folder.symlink_to(elsewhere)
        except FileExistsError:  # Another command was quicker.
            elsewhere.rmdir()

    @contextmanager
    def _lock(self) -> Iterator[None]:
        from filelock import FileLock  # It imports asyncio, which finding a running node should not pay for.

        with FileLock(self.folder / "node.lock"):
            yield

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise NodeError(
                f"The local node cannot use {error.filename or self.folder}: {error.strerror or error}. "
                "Set SEMFEAT_HOME to another folder, or name a cluster with --url."
            ) from error


def _url(port: int | None) -> str:
    return f"http://127.0.0.1:{port}"


def _end(process: psutil.Process) -> None:
    """Acknowledged writes are in the translog, so even the kill loses none."""
    for signal in (process.terminate, process.kill):
        with suppress(psutil.NoSuchProcess):
            signal()
        deadline = time.monotonic() + STOP_TIMEOUT
        while time.monotonic() < deadline:
            if not is_alive(process):
                return
            time.sleep(POLL)
    raise NodeError(f"The local node (process {process.pid}) does not stop.")
