"""Turns a stream of nodes and their edges into a knowledge base file."""

from array import array
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute

from semfeat_os.knowledge.arrayfile import Strings, StringsBuilder, write_arrays
from semfeat_os.knowledge.graph import LEMMA_SEPARATOR, Edges, Node, clustering_coefficients, key_hash, lookup_key


def write_knowledge_base(
    path: Path,
    source: str,
    nodes: Iterable[Node],
    edges: tuple[np.ndarray, np.ndarray, np.ndarray],
    *,
    compress: bool = False,
) -> None:
    """`edges` is (lower nodes, upper nodes, `Edge` types), where a node is its position in `nodes`."""
    arrays = _node_arrays(nodes)
    count = len(arrays["flags"])
    lower, upper, types = edges
    arrays["clustering"] = clustering_coefficients(count, lower, upper)
    for direction, ends in (("up", (lower, upper)), ("down", (upper, lower))):
        rows = Edges.from_pairs(count, *ends, types)
        arrays |= {direction: rows.targets, f"{direction} offsets": rows.offsets, f"{direction} types": rows.types}
    write_arrays(path, source, arrays, compress=compress)


def _node_arrays(nodes: Iterable[Node]) -> dict[str, np.ndarray]:
    columns = {name: StringsBuilder() for name in ("ids", "names", "lemmas", "texts")}
    flags = array("B")
    hashes, owners, tiers, ranks = array("I"), array("i"), array("B"), array("i")
    for number, node in enumerate(nodes):
        lemmas = LEMMA_SEPARATOR.join(dict.fromkeys(lemma.text for lemma in node.lemmas))
        for column, text in zip(columns.values(), (node.id, node.name, lemmas, node.text), strict=True):
            column.append(text)
        flags.append(node.flags)
        for lemma in node.lemmas:
            hashes.append(key_hash(lookup_key(lemma.text)))
            owners.append(number)
            tiers.append(lemma.tier)
            ranks.append(lemma.rank)

    order = np.lexsort((ranks, tiers, hashes))
    senses = {"sense hashes": hashes, "sense nodes": owners, "sense tiers": tiers}
    arrays = {"flags": np.asarray(flags)} | {name: np.asarray(values)[order] for name, values in senses.items()}
    for name, column in columns.items():
        strings = column.build()
        arrays |= {name: strings.data, f"{name} offsets": strings.offsets}
        if name in ("ids", "names"):
            arrays[f"{name} order"] = _sorted_order(strings)
    return arrays


def _sorted_order(strings: Strings) -> np.ndarray:
    """Arrow sorts the bytes where they lie, and UTF-8 bytes sort as Python's strings do."""
    buffers = [None, pa.py_buffer(strings.offsets), pa.py_buffer(strings.data)]
    column = pa.Array.from_buffers(pa.large_binary(), len(strings), buffers)
    return pyarrow.compute.sort_indices(column).to_numpy().astype(np.int32)
