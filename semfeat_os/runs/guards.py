"""The write that replaces `semfeat` only if nobody has changed the record, and whether an index allows one."""

import json
import re
from decimal import Decimal
from enum import Enum
from math import inf

from semfeat_os.cluster.bulk import IMPOSSIBLE, Action, BulkWriter
from semfeat_os.cluster.connection import Cluster, RequestRefused, path
from semfeat_os.cluster.destination import Destination
from semfeat_os.cluster.verbatim import Place, Verbatim, patched, read_verbatim, spliced
from semfeat_os.errors import IndexRefusedError
from semfeat_os.records import Json

SAFE_SECONDS = 15.0
"""How old a read may be when its write is sent. OpenSearch remembers a deletion for `index.gc_deletes`."""

_SCRIPT = "if (params.semfeat == null) { ctx._source.remove('semfeat') } else { ctx._source.semfeat = params.semfeat }"
_WHOLE_SCRIPT = "ctx._source = params.source"

_BUMP = "pass --bump-versions, if no writer of yours uses external versions"
_SECONDS = {"nanos": 1e-9, "micros": 1e-6, "ms": 1e-3, "s": 1, "m": 60, "h": 3600, "d": 86400}
_BLOCKS = ("index.blocks.write", "index.blocks.read_only", "index.blocks.read_only_allow_delete")

_PARTIAL_VIEW = "FLS or DLS or Fieldmasking"
"""From the security plugin's refusal of an update, which it makes for the same reason as we do."""


class Guard(Enum):
    SAME_VERSION = "same version"
    """Keeps `_version`. Nothing tells an external version from an internal one, and raising an external one would
    have its owner's next write refused."""
    SEQUENCE = "sequence"
    """Raises `_version` by one."""
    UPDATE = "update"
    """As `SEQUENCE`, by a bulk update, which alone does not run a final pipeline."""

    def action(self, record: Verbatim, semfeat: Json | None, read_at: float, fields: Json | None = None) -> Action:
        """`fields` take the place of the record's own."""
        target, own = record.place.target(), record.source if fields is None else fields
        source = {name: value for name, value in own.items() if name != "semfeat"}
        source |= {} if semfeat is None else {"semfeat": semfeat}
        if self is Guard.UPDATE:
            script, params = (_SCRIPT, {"semfeat": semfeat}) if fields is None else (_WHOLE_SCRIPT, {"source": source})
            body = json.dumps({"script": {"source": script, "params": params}}).encode()
            return Action({"update": target | record.unchanged()}, body, record)
        body = patched(record, source)
        if self is Guard.SEQUENCE:
            return Action({"index": target | record.unchanged() | {"pipeline": "_none"}}, body, record)
        return at_same_version(record, body, read_at + SAFE_SECONDS)

    def objection(self, record: Verbatim) -> str | None:
        """Why this write would alter the record's own values, if it would."""
        if self is not Guard.UPDATE:
            return None
        fractions: list[str] = []
        json.loads(spliced(record.text, "semfeat", None), parse_float=fractions.append)
        altered = next((text for text in fractions if text != _java_double(float(text))), None)
        return altered and f"an update, which its index's final pipeline calls for, would rewrite the number {altered}"


def same_version(record: Verbatim) -> Json:
    return record.place.target() | {"version": record.version, "version_type": "external_gte"}


def at_same_version(record: Verbatim, body: bytes, expires: float = inf) -> Action:
    """An edit that kept the version would not stop this write, so it reports what it replaced."""
    return Action({"index": same_version(record) | {"pipeline": "_none"}}, body, record, expires, witnessed=True)


def _java_double(number: float) -> str:
    if number == 0 or 1e-3 <= abs(number) < 1e7:
        return repr(number)
    mantissa, _, exponent = f"{Decimal(repr(number)).normalize():E}".partition("E")
    return f"{mantissa if '.' in mantissa else mantissa + '.0'}E{exponent.lstrip('+')}"


def read_settings(cluster: Cluster, name: str) -> dict[str, Json]:
    """The flat settings of each concrete index."""
    answer = cluster.request("GET", path(name, "_settings"), params={"flat_settings": True}, patient=True)
    return {index: found["settings"] for index, found in answer.items()}


def choose_guards(cluster: Cluster, name: str, mappings: dict[str, Json], bump_versions: bool) -> dict[str, Guard]:
    """The guard for each concrete index. Raises where none keeps every promise."""
    settings = read_settings(cluster, name)
    guards = {}
    for index, mapping in mappings.items():
        if cause := _harm(mapping, settings[index]) or (not bump_versions and _needs_bump(mapping, settings[index])):
            raise IndexRefusedError(f"The records of {index!r} cannot be changed safely: {cause}.")
        bumping = Guard.UPDATE if _final_pipeline(settings[index]) else Guard.SEQUENCE
        guards[index] = bumping if bump_versions else Guard.SAME_VERSION
    return guards


def _harm(mapping: Json, settings: Json) -> str | None:
    source = mapping.get("_source", {})
    reindex = "Load your data into an index that keeps the whole `_source`"
    if source.get("enabled") is False or settings.get("index.derived_source.enabled") == "true":
        return f"it does not store `_source`, so a write would erase fields. {reindex}"
    if source.get("includes") or source.get("excludes"):
        return f"its mapping filters `_source`, so a write would erase the fields that are left out. {reindex}"
    if settings.get("index.append_only.enabled") == "true":
        return "it is append-only. Copy it to an ordinary index"
    if block := next((block for block in _BLOCKS if settings.get(block) == "true"), None):
        return f"{block} is set. Lift the block, and free disk space if that is its cause"
    return None


def _needs_bump(mapping: Json, settings: Json) -> str | None:
    if pipeline := _final_pipeline(settings):
        return f"its final pipeline {pipeline!r} would run again. An update avoids that but raises `_version`: {_BUMP}"
    if mapping.get("_data_stream_timestamp", {}).get("enabled"):
        return f"it belongs to a data stream, where a write raises `_version`: {_BUMP}"
    kept = re.fullmatch(r"(-?\d+)\s*([a-z]*)", settings.get("index.gc_deletes", "60s").strip().lower())
    if not kept or int(kept[1]) * _SECONDS.get(kept[2], 0) < 2 * SAFE_SECONDS:
        return f"index.gc_deletes is under {2 * SAFE_SECONDS:g} s, so a deletion could be missed. Raise it, or {_BUMP}"
    return None


def _final_pipeline(settings: Json) -> str | None:
    pipeline = settings.get("index.final_pipeline")
    return None if pipeline == "_none" else pipeline


def check_rights(cluster: Cluster, guards: dict[str, Guard], rewriting: bool = True) -> None:
    """Reads from each index, and sends it writes whose condition cannot hold. A denial or a block raises.

    A user who is to be `rewriting` records must also see the whole of each.
    """
    probes = [Place(index, "semfeat-probe", "0") for index in guards]
    read_verbatim(cluster, probes)
    actions = [
        Action({"index": probe.target() | IMPOSSIBLE | {"pipeline": "_none"}}, b"{}")
        for probe in probes
        if guards[probe.concrete_index] is not Guard.UPDATE
    ]
    actions += [
        Action({"update": probe._replace(id="semfeat-update-probe").target() | IMPOSSIBLE}, b'{"doc":{}}')
        for probe in probes
        if rewriting
    ]
    try:
        causes = [outcome.error for outcome in BulkWriter(cluster, destination=Destination(cluster)).write(actions)]
    except RequestRefused as error:
        if _PARTIAL_VIEW not in error.reason:
            raise
        causes = [error.reason]
    if any(_PARTIAL_VIEW in cause for cause in causes if cause):
        raise IndexRefusedError(
            f"This user has field-level security, field masking or document-level security on {', '.join(guards)}, "
            "and would write back only what it may see of each record. Connect as a user without them."
        )
