"""A record of an index of ours: what it has, with what its source, its path and its picture's metadata give now."""

import re
from collections.abc import Sequence
from dataclasses import replace

from semfeat_os.annotation.claims import GIVEN, Holdings, twins_of
from semfeat_os.annotation.corrections import Corrections
from semfeat_os.annotation.settings import IndexSettings
from semfeat_os.annotation.stamp import Stamp
from semfeat_os.pictures.decode import open_picture, upright_size
from semfeat_os.pictures.metadata import metadata_of
from semfeat_os.records import Json
from semfeat_os.runs.jobs import Job
from semfeat_os.runs.rewriting import concepts_of
from semfeat_os.sources.text import composed

_JOINT = re.compile(r"[_.:]+|(?<=[^\W\d_])(?=\d)|(?<=\d)(?=[^\W\d_])")


def merged(
    job: Job, stamp: Stamp, data: bytes, sidecars: Sequence[bytes], settings: IndexSettings
) -> tuple[Json, Stamp, Json]:
    """The record's own fields, its stamp, and its part of `Seen.kept`."""
    image, record, base = open_picture(data), job.record, job.stored or job.former
    before = (base and concepts_of(base)) or {}
    held = Holdings.of(base.source if base else {})
    in_place = bool(job.stored and job.stored.source.get("image") == record.picture.location)
    # A run on a subfolder, or a source that has no path to give, takes no words away.
    if in_place and held.stamp.is_as_deep(stamp):
        stamp, words = replace(stamp, depth=held.stamp.depth), before.get("path")
    else:
        words = path_words(record.path)
    same_photo = in_place or not job.stored or held.stamp.picture == stamp.picture
    replacing = job.replacing if job.stored else twins_of(stamp, held.stamp)
    held = held.merged(stamp, record.fields, metadata_of(image, True, sidecars), settings, replacing)
    width, height = upright_size(image)
    orientation = "landscape" if width > height else "portrait" if width < height else "square"
    kept = {GIVEN: held.given, "width": width, "height": height, "orientation": orientation}
    kept |= ({"path": words} if words else {}) | Corrections.of(before if same_photo else {}).members()
    return held.fields, held.stamp, kept


def path_words(path: str) -> list[str]:
    """The path, and then its names in the ways that the tokenizer would not cut them: `sea_view.jpg` is one word."""
    if not path:
        return []
    path = composed(path.encode(errors="replace").decode())
    *folders, file = path.split("/")
    stem = file.rpartition(".")[0] or file
    parted = (words for name in (*folders, stem) if (words := _parted(name)) != name)
    return [path, *([] if stem[-1:].isdigit() or stem == file else [stem]), *parted]


def _parted(name: str) -> str:
    humps = (
        f" {now}" if before.islower() and now.isupper() else now for before, now in zip(f" {name}", name, strict=False)
    )
    return " ".join(_JOINT.sub(" ", "".join(humps)).split())
