"""Keeps a run to the indexes that it opened. A write would create a deleted one again, with a guessed mapping."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Self

from semfeat_os.cluster.connection import Cluster, path
from semfeat_os.errors import ClusterError, NotFoundError


class IndexGone(ClusterError):
    """An index was deleted, or another took its name, while a run was writing to it."""


@dataclass(frozen=True)
class Destination:
    """With no `uuids`, any index that exists."""

    cluster: Cluster
    name: str = ""
    uuids: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, cluster: Cluster, name: str) -> Self:
        return cls(cluster, name, _uuids(cluster, name))

    def check(self) -> None:
        try:
            now = _uuids(self.cluster, self.name) if self.uuids else {}
        except NotFoundError:
            now = {}
        if gone := next((index for index, uuid in self.uuids.items() if now.get(index) != uuid), None):
            left = "" if gone == self.name else f", or left {self.name!r},"
            raise IndexGone(
                f"The index {gone!r} was deleted or replaced{left} during the run, which has stopped. Run it again."
            )

    @contextmanager
    def throughout(self) -> Iterator[None]:
        """Names the true cause of a failed request, and lets no run succeed whose work has been deleted."""
        try:
            yield
        except (NotFoundError, ClusterError) as error:
            if "no such index" in str(error) or isinstance(error, NotFoundError):
                self.check()
            raise
        self.check()


def _uuids(cluster: Cluster, name: str) -> dict[str, str]:
    answer = cluster.request("GET", path(name, "_settings", "index.uuid"), patient=True)
    return {index: found["settings"]["index"]["uuid"] for index, found in answer.items()}
