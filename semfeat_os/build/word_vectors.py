"""Fits a preset's word vectors to captions, by ridge regression.

    python -m semfeat_os.build.word_vectors PRESET CAPTIONS.txt [MORE.txt ...]

Each file has one sentence a line, and counts equally. The cluster at SEMFEAT_URL, or the local node, does the stemming.
"""

import argparse
import heapq
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate, chain
from pathlib import Path

import numpy as np
import scipy.linalg
import scipy.sparse

from semfeat_os.arrays import Floats, unit
from semfeat_os.cluster.connection import Cluster, ConnectionOptions
from semfeat_os.concepts.bank import Bank
from semfeat_os.concepts.lexicon import plain
from semfeat_os.concepts.sentences import WordVectors, words_path
from semfeat_os.concepts.shipped import shipped_bank
from semfeat_os.concepts.words import FUNCTION_WORDS
from semfeat_os.encoders.checkpoints import PRESETS
from semfeat_os.encoders.encoder import Encoder
from semfeat_os.knowledge.safety import is_clean_name, is_primate_name
from semfeat_os.knowledge.wordlists import read_sections
from semfeat_os.settings import write_whole

_RIDGE = 0.4
_NAME_WEIGHT = 0.7
"""Of a row that is one of the bank's names, beside a caption's. Names teach the words that captions seldom use."""
_GUESS_WEIGHT = 0.5
"""Of a caption whose embedding is guessed from the cheaper model's."""
_OFFSET = 3.0
"""The column that takes what all captions, or all names, share. The larger, the less it is shrunk."""
_WHITENING = 0.8
"""How far a word's vector is whitened, which plays down what many words have in common."""
_LEAST_CAPTIONS = 3
_LEAST_LENGTH = 0.05
"""Of a usual vector. A shorter one was learned from nothing."""
_ANALYZED = 4000
"""Words in one request. OpenSearch's limit is 10,000."""

Terms = frozenset[str]


def stems_of(cluster: Cluster, words: Iterable[str]) -> dict[str, str]:
    """The term that the `english` analyzer makes of each ASCII word, unless it is a stop word."""
    listed, stems = sorted(set(words)), dict[str, str]()
    for start in range(0, len(listed), _ANALYZED):
        part = listed[start : start + _ANALYZED]
        offsets = dict(zip(accumulate((len(word) + 1 for word in part), initial=0), part, strict=False))
        answer = cluster.request("POST", "/_analyze", {"analyzer": "english", "text": " ".join(part)})
        stems |= {offsets[token["start_offset"]]: token["token"] for token in answer["tokens"]}
    return stems


def covering(sentences: Sequence[Terms], shares: Mapping[str, float], count: int) -> list[int]:
    """Greedily, the sentences that most lower the sum of share / (1 + times seen) over all words."""
    seen: Counter[str] = Counter()

    def gain(at: int) -> float:
        terms = sentences[at]
        return sum(shares.get(x, 0) / ((seen[x] + 1) * (seen[x] + 2)) for x in sorted(terms)) / (len(terms) + 3)

    queue, chosen = sorted((-gain(at), at) for at in range(len(sentences))), list[int]()
    while queue and len(chosen) < count:
        stale, at = heapq.heappop(queue)
        if gain(at) < -0.9 * stale:
            heapq.heappush(queue, (-gain(at), at))
        else:
            chosen.append(at)
            seen.update(sentences[at])
    return chosen


class Captions:
    """Some collections of sentences, as the terms that OpenSearch makes of them."""

    def __init__(self, collections: Sequence[Sequence[str]], bank: Bank, cluster: Cluster) -> None:
        self._bank = bank
        self.sentences = list(dict.fromkeys(chain.from_iterable(collections)))
        self._unlearned = read_sections("safety/unlearned")["words"]
        names = chain(bank.lexicon.names, *bank.lexicon.columns["synonyms"], self._unlearned)
        self._stems = stems_of(cluster, chain.from_iterable(map(_words, chain(self.sentences, names))))
        counts = [Counter(chain.from_iterable(map(self._terms, each))) for each in collections]
        self._shares = {
            term: float(np.mean([count[term] / len(each) for count, each in zip(counts, collections, strict=True)]))
            for term, total in sorted(sum(counts, Counter()).items())
            if total >= _LEAST_CAPTIONS
        }

    def chosen(self, count: int) -> list[str]:
        return [self.sentences[at] for at in covering(list(map(self._terms, self.sentences)), self._shares, count)]

    def fit(self, sentences: Sequence[str], embeddings: Floats, fast: Floats) -> WordVectors:
        """From the embeddings of the first sentences, and `fast`'s of all, from which the rest are guessed."""
        bank, columns = self._bank, {term: at for at, term in enumerate(self._shares)}
        names = [(at, terms) for at, terms in enumerate(map(self._terms, bank.lexicon.names)) if terms]
        known, named = zip(*((at, terms) for at, terms in names if terms <= columns.keys()), strict=True)
        own, of_names = _design(list(map(self._terms, sentences)), columns, 0), bank.centred_texts(np.array(known))
        parts = [
            own[: len(embeddings)],
            _GUESS_WEIGHT * own[len(embeddings) :],
            _NAME_WEIGHT * _design(named, columns, 1),
        ]
        design = scipy.sparse.vstack(parts).tocsr()
        guessed = _guessed(embeddings, fast, of_names, shipped_bank("fast").centred_texts(np.array(known)))
        mean = bank.frame.text_mean
        targets = [embeddings - mean, _GUESS_WEIGHT * (guessed - mean), _NAME_WEIGHT * of_names]
        gram = (design.T @ design).toarray() + _RIDGE * np.eye(design.shape[1], dtype=np.float32)
        vectors = scipy.linalg.solve(gram, design.T @ np.vstack(targets), assume_a="pos")[: len(columns)]
        lengths, forms = np.linalg.norm(vectors, axis=1), self._safe_forms()
        kept = [x for x, at in columns.items() if x in forms and lengths[at] > _LEAST_LENGTH * np.median(lengths)]
        kept.sort(key=lambda term: -self._shares[term])
        rows = unit(vectors[[columns[term] for term in kept]])
        rows = unit((1 - _WHITENING) * rows + _WHITENING * unit(rows @ bank.frame.whitening)).astype(np.float32)
        return WordVectors([forms[term] for term in kept], rows, np.array([self._shares[x] for x in kept], np.float32))

    def _terms(self, text: str) -> Terms:
        return frozenset(self._stems[word] for word in _words(text) if word in self._stems)

    def _safe_forms(self) -> dict[str, list[str]]:
        """A term is found by any of its spellings, so one that is blocked blocks them all."""
        forms = defaultdict(list)
        uses = Counter(chain.from_iterable(map(_words, self.sentences)))
        for word in sorted(self._stems, key=lambda word: (-uses[word], word)):
            forms[self._stems[word]].append(word)
        unlearned = self._terms(" ".join([*self._unlearned, *FUNCTION_WORDS]))
        return {
            term: words
            for term, words in forms.items()
            if term not in unlearned and all(is_clean_name(word) and not is_primate_name(word) for word in words)
        }


def _guessed(embeddings: Floats, fast: Floats, names: Floats, fast_names: Floats) -> Floats:
    """For the rows of `fast` beyond those of `embeddings`, by the linear map that fits those and the bank's names."""
    if len(fast) == len(embeddings):
        return embeddings[:0]
    both = fast[: len(embeddings)]
    given, wanted = (
        np.vstack([rows - rows.mean(axis=0), _NAME_WEIGHT * (named - named.mean(axis=0))])
        for rows, named in ((both, fast_names), (embeddings, names))
    )
    mapped = np.linalg.solve(given.T @ given + _RIDGE * np.eye(given.shape[1], dtype=np.float32), given.T @ wanted)
    return (fast[len(embeddings) :] - both.mean(axis=0)) @ mapped + embeddings.mean(axis=0)


def _words(text: str) -> list[str]:
    return [word for word in plain(re.sub(r"'s\b", "", text)).split() if word.isascii() and word.isalpha()]


def _design(sentences: Sequence[Terms], columns: Mapping[str, int], kind: int) -> scipy.sparse.csr_array:
    """A row has one over the root of their number for its words, and `_OFFSET` in the column of its kind."""
    design = scipy.sparse.lil_array((len(sentences), len(columns) + 2), dtype=np.float32)
    for row, terms in enumerate(sentences):
        known = [columns[term] for term in terms if term in columns]
        design[row, known] = max(len(known), 1) ** -0.5
        design[row, len(columns) + kind] = _OFFSET
    return design.tocsr()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("preset", choices=PRESETS)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--sentences", type=int, default=6400, help="how many to learn from")
    parser.add_argument("--embedded", type=int, help="how many of them the preset itself embeds, which is the cost")
    options = parser.parse_args()
    collections = [list(filter(None, file.read_text("utf-8").splitlines())) for file in options.files]
    cluster = Cluster.connect(ConnectionOptions(os.environ.get("SEMFEAT_URL")))
    captions = Captions(collections, shipped_bank(options.preset), cluster)
    sentences = captions.chosen(options.sentences)
    own = Encoder.from_name(options.preset, "cpu").encode_texts(sentences[: options.embedded])
    fast = own if len(own) == len(sentences) else Encoder.from_name("fast", "cpu").encode_texts(sentences)
    write_whole(words_path(options.preset), captions.fit(sentences, own, fast).encoded)


if __name__ == "__main__":
    main()
