"""The write that replaces a record's `semfeat` object only if nobody has changed the record since it was read."""

import json
from decimal import Decimal
from enum import Enum

import orjson

from semfeat_os.cluster.bulk import Action
from semfeat_os.cluster.verbatim import Verbatim, spliced
from semfeat_os.records import Json

SAFE_SECONDS = 15.0
"""How old a read may be when its write is sent. OpenSearch remembers a deletion for `index.gc_deletes`."""

_SCRIPT = "if (params.semfeat == null) { ctx._source.remove('semfeat') } else { ctx._source.semfeat = params.semfeat }"


class Guard(Enum):
    SAME_VERSION = "same version"
    """Keeps `_version`. Nothing tells an external version from an internal one, and raising an external one would
    have its owner's next write refused."""
    SEQUENCE = "sequence"
    """Raises `_version` by one."""
    UPDATE = "update"
    """As `SEQUENCE`, by a bulk update, which alone does not run a final pipeline."""

    def action(self, record: Verbatim, semfeat: Json | None, read_at: float) -> Action:
        target, sequence = record.place.target(), {"if_seq_no": record.seq_no, "if_primary_term": record.primary_term}
        if self is Guard.UPDATE:
            script = {"script": {"source": _SCRIPT, "params": {"semfeat": semfeat}}}
            return Action({"update": target | sequence}, orjson.dumps(script), record)
        ours = None if semfeat is None else orjson.dumps(semfeat).decode()
        body = spliced(record.text, "semfeat", ours).encode(errors="surrogatepass")
        if self is Guard.SEQUENCE:
            return Action({"index": target | sequence | {"pipeline": "_none"}}, body, record)
        return Action({"index": same_version(record) | {"pipeline": "_none"}}, body, record, read_at + SAFE_SECONDS)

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


def _java_double(number: float) -> str:
    if number == 0 or 1e-3 <= abs(number) < 1e7:
        return repr(number)
    mantissa, _, exponent = f"{Decimal(repr(number)).normalize():E}".partition("E")
    return f"{mantissa if '.' in mantissa else mantissa + '.0'}E{exponent.lstrip('+')}"
