"""An ingest, round after round, of what has arrived in its sources and stopped changing."""

import time
from collections.abc import Generator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from semfeat_os.cluster.connection import Cluster
from semfeat_os.errors import ClusterError, PictureError, SourceError
from semfeat_os.ingest.run import IngestOptions, Round, ingest_round, sources_for
from semfeat_os.records import Progress, Record, Summary
from semfeat_os.runs.models import Models
from semfeat_os.runs.options import FULL_PASS_SECONDS, is_passing
from semfeat_os.sources.ids import is_url
from semfeat_os.sources.reading import Offer, Source, sourced_records


def watch_sources(
    cluster: Cluster,
    name: str,
    models: Models,
    sources: Sequence[str | Path],
    options: IngestOptions,
    progress: Progress,
    interval: float,
) -> Generator[Summary, None, None]:
    """It looks at the files and not at events, which network disks do not send. A look that finds nothing new gives
    an empty summary, and asks nothing of the cluster."""
    checked = sources_for(sources, options, may_be_empty=True)
    before = _states(checked, options)
    done: set[int] = set()
    due, complaint = 0.0, ""
    while True:
        time.sleep(interval)
        summary, everything = Summary(), time.monotonic() >= due
        try:
            now = _states(checked, options)
            # A file that is being copied is not as it was at the last look.
            steady, before = now & before, now
            wanted = steady if everything else steady - done
            # A file that has moved must have its record before the old path's is pruned.
            prune = options.prune and steady == now
            if everything or wanted or (prune and done - now):
                only = Round(lambda offer, wanted=wanted: _state(offer) in wanted, everything)  # type: ignore[misc]
                mine = replace(options, prune=prune, force=options.force and prune)
                done, lost = (steady if prune or not options.prune else done | steady), done
                try:
                    summary = ingest_round(cluster, name, models, checked, mine, progress, only)
                except ClusterError:
                    done = lost
                    raise
                options = replace(options, reread=False)
                due = time.monotonic() + FULL_PASS_SECONDS if everything else due
            complaint = ""
        except (ClusterError, SourceError) as error:
            if isinstance(error, ClusterError) and not is_passing(error):
                raise
            if complaint != (complaint := f"Still watching. {error}"):
                progress(complaint, 0, None)
        yield summary
        due = due or (time.monotonic() + FULL_PASS_SECONDS if complaint and done else 0.0)


def _states(sources: list[Source], options: IngestOptions) -> set[int]:
    return set(map(_state, sourced_records(sources, options.source)))


def _state(offer: Offer) -> int:
    item, version = offer.item, ""
    if isinstance(item, Record) and not is_url(item.picture.location):
        with suppress(PictureError):
            version = item.picture.version()
    return hash((offer.source.name, item.id, version, repr(item.fields)))
