"""Loading an index's models: its encoder, once and only when it is needed, and its annotator."""

import re
import threading
from typing import TYPE_CHECKING

from semfeat_os.encoders.checkpoints import canonical_name
from semfeat_os.errors import UsageError
from semfeat_os.records import Progress, no_progress
from semfeat_os.store.index import StoredIndex, stored_topics
from semfeat_os.store.thesaurus import stored_thesaurus

if TYPE_CHECKING:
    from semfeat_os.annotation.annotator import Annotator
    from semfeat_os.encoders.encoder import Encoder


class Models:
    """`device` is `auto`, `cpu`, `cuda`, `cuda:N` or `mps`. `threads` defaults to the number of cores."""

    def __init__(self, device: str = "auto", threads: int | None = None, progress: Progress = no_progress) -> None:
        if not re.fullmatch(r"auto|cpu|mps|cuda(:\d+)?", device):
            raise UsageError(f"There is no device {device!r}. Choose auto, cpu, cuda, cuda:N or mps.")
        self.device = device
        self.threads = threads
        self._progress = progress
        self._encoders: dict[str, Encoder] = {}
        self._loading = threading.Lock()

    def named(self, model: str) -> "Encoder":
        with self._loading:
            if model not in self._encoders:
                from semfeat_os.encoders.encoder import Encoder

                self._encoders[model] = Encoder.from_name(
                    canonical_name(model), self.device, self.threads, self._progress
                )
            return self._encoders[model]

    def of(self, stored: StoredIndex) -> "Encoder":
        encoder = self.named(stored.settings.model)
        stored.check_model(encoder.checkpoint.name, encoder.checkpoint.identity)
        return encoder


def annotator_for(stored: StoredIndex) -> "Annotator":
    """With the index's own bank, knowledge base, ranker and topics."""
    from semfeat_os.annotation.annotator import Annotator
    from semfeat_os.gist.ranker import Ranker

    own = stored.settings.ranker
    ranker = Ranker.from_bytes(stored.catalog.blob(own), f"The gist ranker of {stored.name!r}") if own else None
    return Annotator(stored.bank, stored.settings, ranker, stored_topics(stored), stored_thesaurus(stored))
