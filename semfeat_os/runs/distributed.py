"""The costly stage on Ray Data. Finding what changed, and writing, stay in the process that was started."""

import logging
import os
import pickle
import secrets
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from importlib.util import find_spec
from typing import Any
from unittest.mock import patch

from threadpoolctl import threadpool_limits

from semfeat_os.cluster.connection import Cluster, ConnectionOptions
from semfeat_os.encoders.encoder import Encoder
from semfeat_os.errors import SemfeatError, UsageError
from semfeat_os.parallel import chunks
from semfeat_os.records import Json
from semfeat_os.runs.jobs import Done, Failed, Job
from semfeat_os.runs.reading import BATCH
from semfeat_os.runs.worker import Worker
from semfeat_os.store.index import StoredIndex

WINDOW = 50_000
"""Records in one dataset. It bounds the driver's memory, and each dataset starts its actors anew."""


@contextmanager
def ray_session(threads: int) -> Iterator[None]:
    """Uses the Ray that this process has joined, or the one at RAY_ADDRESS, or else a private one on loopback."""
    if not find_spec("ray"):
        raise UsageError("--ray needs Ray. Install it with `pip install 'semfeat-os[ray]'`.")
    private = not os.environ.get("RAY_ADDRESS")
    with ExitStack() as stack:
        stack.enter_context(patch.dict(os.environ, RAY_USAGE_STATS_ENABLED="0"))
        import ray

        if not ray.is_initialized():
            if private:
                stack.enter_context(_confined())
            own = {"address": "local", "num_cpus": threads, "include_dashboard": False} if private else {}
            try:
                ray.init(**own, logging_level="ERROR", log_to_driver=False)
            except (ConnectionError, ValueError) as error:
                raise SemfeatError(f"Cannot start or join Ray: {error}") from error
            stack.callback(ray.shutdown)
        yield


@contextmanager
def _confined() -> Iterator[None]:
    token = {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex(32)}
    with (
        patch.dict(os.environ, token, RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0"),
        patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),
        # Even with no dashboard and no usage reporting, this server asks the clouds' metadata addresses where it is.
        patch("ray._private.services.start_api_server", return_value=("", None)),
    ):
        yield


class RayWorker(Worker):
    """One actor for each of Ray's GPUs or, with none or with `device="cpu"`, for each of its cores."""

    def __init__(self, stored: StoredIndex, encoder: Callable[[], Encoder], device: str) -> None:
        super().__init__(stored, encoder, 1)
        self._device = device

    def run(self, jobs: Iterable[Job]) -> Generator[Done | Failed, None, None]:
        import ray
        import ray.data

        # The run has a progress bar of its own.
        logging.getLogger("ray.data").setLevel(logging.ERROR)
        ray.data.DataContext.get_current().enable_progress_bars = False
        stored, resources = self._stored, ray.cluster_resources()
        gpus = 0 if self._device == "cpu" else int(resources.get("GPU", 0))
        snapshot = stored.cluster.options, (stored.name, stored.mappings, stored.marks, stored.document)
        for window in chunks(chunks(jobs, BATCH), WINDOW // BATCH):
            actors = max(1, min(len(window), gpus or int(resources.get("CPU", 1))))
            rows = ray.data.from_items(
                [{"jobs": pickle.dumps(batch)} for batch in window], override_num_blocks=len(window)
            )
            results = rows.map(
                _Actor,
                fn_constructor_args=(*snapshot, "cuda" if gpus else "cpu"),
                compute=ray.data.ActorPoolStrategy(size=actors),
                num_cpus=1,
                num_gpus=int(bool(gpus)),
            )
            try:
                for row in results.iter_rows():
                    if isinstance(result := pickle.loads(row["results"]), SemfeatError):
                        raise result
                    yield from result
            except ray.exceptions.RayError as error:
                cause = str(error).strip().rpartition("\n")[2]
                raise SemfeatError(f"Ray failed: {cause} Every node needs semfeat-os. Run again to go on.") from error


class _Actor:
    def __init__(self, options: ConnectionOptions, snapshot: tuple[Any, ...], device: str) -> None:
        self._stored = StoredIndex(Cluster(options), *snapshot)
        self._worker = Worker(self._stored, cache(lambda: self._load(device)), 1)

    def __call__(self, row: Json) -> Json:
        try:
            with threadpool_limits(1):
                return {"results": pickle.dumps(self._worker.process(pickle.loads(row["jobs"])))}
        except SemfeatError as error:
            # Raised here, it would reach the user inside Ray's traceback.
            return {"results": pickle.dumps(error)}

    def _load(self, device: str) -> Encoder:
        encoder = Encoder.from_name(self._stored.settings.model, device, 1)
        self._stored.check_model(encoder.checkpoint.name, encoder.checkpoint.identity)
        return encoder
