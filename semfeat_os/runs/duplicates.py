"""Groups of near-duplicates, from the stored vectors and perceptual hashes.

Records are sorted by random choices of their bits, and each is compared with the next few (Charikar, 2002). So the
work is n log n, however alike the photos are.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from semfeat_os.arrays import Floats
from semfeat_os.errors import UsageError
from semfeat_os.parallel import chunks
from semfeat_os.records import values_at
from semfeat_os.runs.sights import HASH
from semfeat_os.sources.ids import is_url, without_secrets
from semfeat_os.store.index import StoredIndex
from semfeat_os.store.keywords import has_concepts
from semfeat_os.store.vectors import read_vectors

SIMILARITY = 0.95
"""The centred cosine from which two pictures are one, whatever their hashes. Less takes in bursts and retakes."""
_HASH_BITS, _HASHED_SIMILARITY = 8, 0.25
"""Hashes this close make a copy, unless the pictures show other things, as two gradients or two pages may."""
_FREE_BITS, _BIT_SIMILARITY = 2, 0.115
"""Resizing flips a bit or two. Each further one needs this much more cosine, since products on white share a shape."""
_ORDERS, _WINDOW = 32, 4
"""Sortings of each kind of bits, and the neighbours compared in each. More of either miss fewer, and take longer."""
_PLANES = 256
_BLOCK = 4096


@dataclass(frozen=True)
class Duplicate:
    id: str
    image: str
    width: int | None
    height: int | None


def find_duplicates(stored: StoredIndex, similarity: float = SIMILARITY) -> list[list[Duplicate]]:
    """The largest group first, and in each the largest picture."""
    if not 0 < similarity <= 1:
        raise UsageError(f"The similarity must be above 0 and at most 1, not {similarity}.")
    stored.cluster.refresh(stored.name)
    image = stored.settings.image_field
    fields = [*filter(None, [image]), *(f"semfeat.{name}" for name in (HASH, "width", "height"))]
    records, vectors, hashes = [], [], []
    for page in chunks(read_vectors(stored, has_concepts(stored.settings), fields), _BLOCK):
        vectors.append(stored.bank.frame.place_images(np.stack([each.embedding for each in page])).astype(np.float16))
        for each in page:
            semfeat, location = each.source.get("semfeat", {}), next(iter(values_at(each.source, image)), "")
            records.append(
                Duplicate(
                    each.id,
                    without_secrets(str(location)) if is_url(str(location)) else str(location),
                    semfeat.get("width"),
                    semfeat.get("height"),
                )
            )
            hashes.append(int(semfeat.get(HASH, "0"), 16))
    groups = group_duplicates(np.concatenate(vectors), np.array(hashes, np.uint64), similarity) if records else []
    named = [
        sorted((records[at] for at in group), key=lambda x: (-(x.width or 0) * (x.height or 0), x.id))
        for group in groups
    ]
    return sorted(named, key=lambda group: (-len(group), group[0].id))


def group_duplicates(
    vectors: NDArray[np.floating], hashes: NDArray[np.uint64], similarity: float = SIMILARITY
) -> list[list[int]]:
    """The rows that chains of near-duplicates join, of (n, d) unit vectors and (n,) hashes. A hash of 0 is none."""
    random = np.random.default_rng(0)
    planes = random.standard_normal((vectors.shape[1], _PLANES), np.float32)
    signs = np.concatenate([vectors[at : at + _BLOCK] @ planes > 0 for at in range(0, len(vectors), _BLOCK)])
    words = np.packbits(signs, axis=1).view(np.uint64)
    # Random planes cut a pair in proportion to its angle, which rules out most neighbours without their vectors.
    share = np.arccos(similarity) / np.pi
    most_cuts = _PLANES * share + 4 * np.sqrt(_PLANES * share * (1 - share))

    def hashed_alike(one: NDArray[np.intp], other: NDArray[np.intp]) -> NDArray[np.bool_]:
        return (np.bitwise_count(hashes[one] ^ hashes[other]) <= _HASH_BITS) & (hashes[one] != 0) & (hashes[other] != 0)

    found = [np.empty(0, np.intp)]
    for bits in (signs, np.unpackbits(hashes.view(np.uint8).reshape(-1, 8), axis=1)):
        for one, other in _neighbours(bits, random):
            close = hashed_alike(one, other) | (np.bitwise_count(words[one] ^ words[other]).sum(axis=1) <= most_cuts)
            found.append(np.minimum(one, other)[close] * len(vectors) + np.maximum(one, other)[close])
        found = [np.unique(np.concatenate(found))]
    one, other = np.divmod(found[0], len(vectors))
    further = np.maximum(np.bitwise_count(hashes[one] ^ hashes[other]), _FREE_BITS) - _FREE_BITS
    by_hash = np.where(hashed_alike(one, other), _HASHED_SIMILARITY + _BIT_SIMILARITY * further, 1)
    same = _cosines(vectors, one, other) >= np.minimum(by_hash, similarity - 1e-3)
    edges = coo_array((np.ones(same.sum(), bool), (one[same], other[same])), shape=(len(vectors),) * 2)
    components = connected_components(edges, directed=False)[1]
    groups: dict[int, list[int]] = {}
    for row in np.flatnonzero(np.bincount(components)[components] > 1).tolist():
        groups.setdefault(components[row], []).append(row)
    return list(groups.values())


def _neighbours(bits: NDArray, random: np.random.Generator) -> Iterator[tuple[NDArray[np.intp], NDArray[np.intp]]]:
    for _ in range(_ORDERS):
        chosen = np.ascontiguousarray(bits[:, random.permutation(bits.shape[1])[:64]])
        order = np.argsort(np.packbits(chosen, axis=1).view(">u8").ravel().astype(np.uint64))
        yield from ((order[:-step], order[step:]) for step in range(1, _WINDOW + 1))


def _cosines(vectors: NDArray[np.floating], one: NDArray[np.intp], other: NDArray[np.intp]) -> Floats:
    blocks = (slice(at, at + _BLOCK) for at in range(0, len(one) + 1, _BLOCK))
    return np.concatenate(
        [(vectors[one[each]].astype(np.float32) * vectors[other[each]]).sum(axis=1) for each in blocks]
    )
