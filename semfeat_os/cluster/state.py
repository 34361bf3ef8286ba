"""What is remembered about the local node's process, and how that process is told from all others."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import orjson
import psutil

from semfeat_os.cluster import account

STATE_FILE = "node.json"


@dataclass(frozen=True)
class State:
    """`token` is saved before the process starts, and `pid` once it is ready."""

    token: str = ""
    port: int | None = None
    pid: int | None = None

    @classmethod
    def load(cls, folder: Path) -> Self:
        try:
            return cls(**orjson.loads((folder / STATE_FILE).read_bytes()))
        except (FileNotFoundError, orjson.JSONDecodeError, TypeError):
            return cls()

    def save(self, folder: Path) -> None:
        draft = folder / f"{STATE_FILE}.new"
        draft.write_bytes(orjson.dumps(self))
        draft.replace(folder / STATE_FILE)

    def marker(self, folder: Path) -> str:
        """The argument that only our JVM has. A pid can be reused, and a folder copied or made again."""
        return f"-Dsemfeat.node={self.token}:{folder.resolve()}"

    def ready_process(self, folder: Path) -> psutil.Process | None:
        return _with_marker(self.pid, self.marker(folder)) if self.pid else None

    def any_process(self, folder: Path) -> psutil.Process | None:
        """Also finds a node whose starter was killed before it was ready."""
        marker = self.marker(folder)
        return next(filter(None, (_with_marker(pid, marker) for pid in psutil.pids())), None)


def is_alive(process: psutil.Process) -> bool:
    try:
        # A JVM's first thread is a zombie while the others still hold its port and its locks.
        return process.is_running() and (process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1)
    except psutil.NoSuchProcess:
        return False


def _with_marker(pid: int, marker: str) -> psutil.Process | None:
    try:
        process = psutil.Process(pid)
        if process.cmdline()[1:2] != [marker]:
            return None
        owners = {psutil.Process().username(), account.UNPRIVILEGED}
        return process if process.username() in owners else None
    except psutil.Error:
        return None
