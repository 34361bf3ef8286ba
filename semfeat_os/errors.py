"""The failures that a user can act on. Each message names the input, the cause and the remedy."""


class SemfeatError(Exception):
    """Base of every expected failure."""


class UsageError(SemfeatError):
    """The arguments cannot mean anything, whatever the state of the cluster."""


class SourceError(SemfeatError):
    """A folder, manifest or archive cannot be read as a whole."""


class PictureError(SemfeatError):
    """One picture cannot be fetched or decoded. A run reports it and goes on."""


class ClusterError(SemfeatError):
    """OpenSearch is unreachable, refused a request or answered it only in part."""


class NodeError(ClusterError):
    """The local OpenSearch node cannot be installed, started or stopped."""


class NotFoundError(SemfeatError):
    """An index, record, concept or topic does not exist."""


class IndexRefusedError(SemfeatError):
    """Writing to this index could harm its records or mix two models."""


class ModelError(SemfeatError):
    """A model cannot be downloaded, loaded or converted."""


class FormatError(SemfeatError):
    """Something stored (a bank, a knowledge base, a ranker, an index) is damaged or from a later release."""


class TrainingError(SemfeatError):
    """The examples given are not enough to learn from, or contradict what exists."""
