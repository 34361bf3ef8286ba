"""A record on its way through the worker, and what comes of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from semfeat_os.annotation.corrections import Corrections
from semfeat_os.annotation.settings import IndexSettings
from semfeat_os.annotation.stamp import Stamp, digest
from semfeat_os.cluster.verbatim import Place, Verbatim
from semfeat_os.errors import PictureError
from semfeat_os.records import Failure, Json, Picture, Record
from semfeat_os.runs.reading import DOWNLOADS, fetching

KEPT_OUT = "the photo was removed from the index under an earlier path"
"""The cause of a `Failed` that is no failure."""


@dataclass(frozen=True, slots=True)
class Job:
    record: Record
    stamp: Stamp
    """Its `file`, `text`, `preview`, `regions` and `depth` parts."""
    previous: Json | None = None
    """The record's stored `semfeat` object, whose vector is used again if the picture's bytes are the same."""
    place: Place | None = None
    """Where the record is, in an enriched index."""
    stored: Verbatim | None = None
    """What an index of ours has of the record, which is merged with it."""
    replacing: tuple[str, ...] = ()
    """The earlier names of its source."""
    former: Verbatim | None = None
    """The record that the photo has under an earlier path. This one takes its place."""
    others: tuple[Picture, ...] = ()
    """An enriched record's further pictures."""
    corrections: Corrections = field(default_factory=Corrections)
    """Those of an enriched record."""
    reread: bool = False


@dataclass(frozen=True, slots=True)
class Failed:
    job: Job
    cause: str

    def failure(self) -> Failure:
        return Failure.of(self.job.record, self.cause)


@dataclass(frozen=True, slots=True)
class Done:
    job: Job
    fields: Json
    """In an index of ours, all of the record's own: its source's, its picture's, and those that others gave it."""
    semfeat: Json
    encoded: int
    """How many of its pictures went through the model."""
    unread: Failure | None = None
    """One of several pictures that could not be read. `semfeat` is of the others."""


def new_job(record: Record, origin: str, settings: IndexSettings) -> Job:
    """Its stamp lacks the picture's version until `versioned`."""
    depth = str(record.path.count("/") + 1) if record.path else ""
    return Job(record, replace(Stamp.from_fields(origin, record.fields, settings), depth=depth))


def versioned(jobs: Sequence[Job]) -> list[Job | Failed]:
    return fetching(_versioned, jobs, (job.record.picture for job in jobs), 2 * DOWNLOADS)


def _versioned(job: Job) -> Job | Failed:
    record = job.record
    try:
        own = _version(record.picture) if job.others else record.picture.version()
    except PictureError as error:
        return Failed(job, str(error))
    # An enriched record's locations are in its stamp already, whichever machine has the folder mounted where.
    version = digest(record.id, "" if job.place else record.picture.location, own, *map(_version, job.others))
    return replace(job, stamp=replace(job.stamp, file=f"{job.stamp.origin}/{version}"))


def _version(picture: Picture) -> str:
    """Of one among several, which fails when it is read."""
    try:
        return picture.version()
    except PictureError:
        return ""
