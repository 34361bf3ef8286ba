"""Which source gave which of a record's fields, so that a source replaces what it gave and nothing else.

The stamp names the sources. `semfeat.given` is its format, a digest of the settings that the picture was read under,
and then what the picture's metadata and each source gave, as short digests of each field's name and value.
"""

import hashlib
import json
from base64 import urlsafe_b64encode
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from semfeat_os.annotation.settings import IndexSettings
from semfeat_os.annotation.stamp import Stamp, is_ours
from semfeat_os.errors import FormatError
from semfeat_os.records import Json

GIVEN = "given"
GIVEN_FORMAT = 1
LOOSE = "loose"
"""The origin of pictures that no manifest or archive listed. Their location says which folder they are from."""
MAX_SOURCES = 8
"""More let more manifests share a record, and let a manifest that has a new name every day grow it further."""

_WIDTH = 4
"""Characters in a digest. A field is taken for another only if those of its name and of its value both agree."""
_UNKNOWN = "?"

Leaves = dict[tuple[str, ...], object]
Given = dict[str, str]


@dataclass(frozen=True, slots=True)
class Claim:
    text: str
    """The source's `Stamp.text`. Without it, the source's next run writes the record again."""
    given: Given | None
    """None if the record is from before this was stored."""


@dataclass(frozen=True, slots=True)
class Holdings:
    """A record's own fields, and who gave them."""

    leaves: Leaves
    stamp: Stamp
    sources: dict[str, Claim]
    embedded: Given | None
    reading: str

    @classmethod
    def of(cls, source: Json) -> "Holdings":
        semfeat: Json = source["semfeat"] if is_ours(source.get("semfeat")) else {}
        stamp = Stamp.from_terms(semfeat.get("stamp", ()))
        unknown = [str(GIVEN_FORMAT), "", *[_UNKNOWN] * (1 + len(stamp.offers))]
        version, *parts = semfeat[GIVEN].split(";") if GIVEN in semfeat else unknown
        if version != str(GIVEN_FORMAT):
            raise FormatError("A record was written by a later release. Upgrade semfeat-os to ingest it.")
        embedded, *given = map(_parsed, parts[1:])
        sources = {origin: Claim(text, each) for (origin, text), each in zip(stamp.offers.items(), given, strict=True)}
        own = {name: value for name, value in source.items() if name not in ("image", "semfeat")}
        return cls(dict(_leaves(own)), stamp, sources, embedded, parts[0])

    @property
    def fields(self) -> Json:
        fields: Json = {}
        for (*parents, name), value in self.leaves.items():
            inner = fields
            for parent in parents:
                inner = inner.setdefault(parent, {})
            inner[name] = value
        return fields

    @property
    def given(self) -> str:
        claims = (self.sources[origin].given for origin in self.stamp.offers)
        return ";".join((str(GIVEN_FORMAT), self.reading, *map(_spelled, (self.embedded, *claims))))

    def merged(
        self, stamp: Stamp, own: Json, metadata: Json, settings: IndexSettings, replacing: Collection[str] = ()
    ) -> "Holdings":
        """With what the source of `stamp` gives now, in the place of itself and of the sources in `replacing`.

        A value that the source has not changed leaves an edit alone. The picture's metadata only fills gaps.
        """
        offered = dict(_leaves(own))
        now = _given(offered)
        mine = [self.sources[origin] for origin in (stamp.origin, *replacing) if origin in self.sources]
        before = now if mine and mine[0].text == stamp.text else (mine and mine[0].given) or {}
        others = {origin: claim for origin, claim in self.sources.items() if origin not in (stamp.origin, *replacing)}
        leaves = _without(self.leaves, before, [now, *(claim.given or {} for claim in others.values())])
        news = {path: value for path, value in offered.items() if path not in leaves or not _holds(before, path, value)}
        leaves = _with(leaves, news)
        reading = Stamp.from_fields("", {}, settings).text[:_WIDTH]
        others = self._kept(others, leaves, outdated=reading != self.reading)

        listed = {name for given in (now, *(claim.given or {} for claim in others.values())) for name in given}
        embedded = {name: value for name, value in self._embedded(stamp, metadata).items() if name not in listed}
        leaves = _without(leaves, embedded, [])
        metadata = {name: value for name, value in metadata.items() if settings.gps or name != "gps"}
        taken = listed | {_short(path[:1]) for path in leaves}
        leaves = {(name,): value for name, value in metadata.items() if _short((name,)) not in taken} | leaves
        sources = others | {stamp.origin: Claim(stamp.text, now)}
        return Holdings(leaves, _naming(stamp, sources), sources, _given(dict(_leaves(metadata))), reading)

    def withdrawn(self, origins: Collection[str]) -> "Holdings":
        """Without these sources, and what they alone gave. Another source must remain."""
        others = {origin: claim for origin, claim in self.sources.items() if origin not in origins}
        keeping = [self.embedded or {}, *(claim.given or {} for claim in others.values())]
        leaves = self.leaves
        for origin in self.sources.keys() - others.keys():
            leaves = _without(leaves, self.sources[origin].given or {}, keeping)
        others = self._kept(others, leaves, outdated=self._uncovers(self.embedded, leaves))
        return replace(self, leaves=leaves, stamp=_naming(self.stamp, others), sources=others)

    def _embedded(self, stamp: Stamp, metadata: Json) -> Given:
        """What the picture gave. A record that does not say has what the picture gives, unless that was replaced."""
        if self.embedded is not None:
            return self.embedded
        if stamp.picture != self.stamp.picture and self.sources.keys() in ({LOOSE}, {stamp.origin}):
            return _given({path: value for path, value in self.leaves.items() if path[0] in metadata})
        return _given(dict(_leaves(metadata)))

    def _kept(self, others: dict[str, Claim], leaves: Leaves, outdated: bool) -> dict[str, Claim]:
        if len(others) >= MAX_SOURCES:
            held = _given(leaves).items()
            listings = (origin for origin in others if origin != LOOSE)
            least = min(listings, key=lambda origin: len(held & (others[origin].given or {}).items()))
            others = {origin: claim for origin, claim in others.items() if origin != least}
        return {
            origin: replace(claim, text="") if outdated or self._uncovers(claim.given, leaves) else claim
            for origin, claim in others.items()
        }

    def _uncovers(self, given: Given | None, leaves: Leaves) -> bool:
        """Whether a field has gone that `given` has a value for, which only its own source can put back."""
        return any(_short(path) in (given or {}) for path in self.leaves.keys() - leaves.keys())


def twins_of(offered: Stamp, stored: Stamp) -> tuple[str, ...]:
    """The manifests that gave a record just what one that it does not know gives now."""
    if offered.origin == LOOSE or offered.origin in stored.offers:
        return ()
    return tuple(origin for origin, text in stored.offers.items() if text == offered.text and origin != LOOSE)


def with_given(semfeat: Json, given: str | None) -> Json:
    return semfeat | {GIVEN: given} if given else semfeat


def _naming(stamp: Stamp, sources: dict[str, Claim]) -> Stamp:
    first, *rest = sorted(sources)
    also = tuple(f"{origin}/{sources[origin].text}" for origin in rest)
    return replace(stamp, file=f"{first}/{stamp.version}", text=sources[first].text, also=also)


def _leaves(fields: Json, parents: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], object]]:
    for name, value in fields.items():
        path = (*parents, name)
        # Half of a position is none.
        if value and isinstance(value, dict) and path != ("gps",):
            yield from _leaves(value, path)
        else:
            yield path, value


def _without(leaves: Leaves, given: Given, keeping: list[Given]) -> Leaves:
    return {
        path: value
        for path, value in leaves.items()
        if not _holds(given, path, value) or any(_holds(other, path, value) for other in keeping)
    }


def _with(leaves: Leaves, new: Leaves) -> Leaves:
    """A value takes the place of an object of its name, and an object that of a value."""
    objects = {path[:end] for path in new for end in range(1, len(path))}
    return {
        path: value
        for path, value in leaves.items()
        if path not in objects and not any(path[:end] in new for end in range(1, len(path)))
    } | new


def _holds(given: Given, path: tuple[str, ...], value: object) -> bool:
    return bool(given) and given.get(_short(path)) == _short(value)


def _given(leaves: Leaves) -> Given:
    return {_short(path): _short(value) for path, value in leaves.items()}


def _short(value: object) -> str:
    # Unlike orjson, this takes whatever others may have stored: integers of any size, and half of a surrogate pair.
    return urlsafe_b64encode(hashlib.sha256(json.dumps(value, sort_keys=True).encode()).digest())[:_WIDTH].decode()


def _spelled(given: Given | None) -> str:
    return _UNKNOWN if given is None else "".join(name + value for name, value in sorted(given.items()))


def _parsed(text: str) -> Given | None:
    digests = [text[start : start + _WIDTH] for start in range(0, len(text), _WIDTH)]
    return None if text == _UNKNOWN else dict(zip(digests[::2], digests[1::2], strict=True))
