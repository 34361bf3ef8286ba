"""What a source says about one node, and the forms in which its words are compared and shown."""

import re
import unicodedata
import zlib
from dataclasses import dataclass
from enum import IntFlag

LEMMA_SEPARATOR = "\t"


class Flag(IntFlag):
    SAFE = 1
    HUB = 2
    TECHNICAL = 4
    PRIMATE = 8


@dataclass(frozen=True, slots=True)
class Lemma:
    """A phrase for a node. Of the nodes that share a phrase, the lowest (tier, rank) is the likeliest.

    Only tiers compare across phrases, which lets "shoes" mean "shoe" before it means a predicament.
    """

    text: str
    tier: int = 0
    rank: int = 0


@dataclass(frozen=True, slots=True)
class Node:
    id: str
    name: str
    lemmas: list[Lemma]
    text: str
    flags: Flag


def node_flags(*, safe: bool, hub: bool, technical: bool, primate: bool) -> Flag:
    return Flag(Flag.SAFE * safe + Flag.HUB * hub + Flag.TECHNICAL * technical + Flag.PRIMATE * primate)


def feature_name(text: str) -> str:
    """Lower case, and without the dots that would keep a `rank_features` name from ever matching."""
    return " ".join(text.lower().replace(".", "").replace("_", " ").split())


def lookup_key(phrase: str) -> str:
    """Makes case, accents, dots and hyphens not matter."""
    if not phrase.isascii():
        phrase = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", phrase)).replace("\u2019", "'")
    return feature_name(phrase.replace("-", " "))


def key_hash(key: str) -> int:
    return zlib.crc32(key.encode(errors="replace"))
