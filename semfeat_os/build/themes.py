"""Embeds the built-in thesaurus for the presets: `python -m semfeat_os.build.themes`."""

import numpy as np

from semfeat_os.arrays import quantize_rows
from semfeat_os.encoders.checkpoints import PRESETS
from semfeat_os.records import no_progress
from semfeat_os.runs.models import Models
from semfeat_os.themes.embedding import embedded
from semfeat_os.themes.thesaurus import builtin_thesaurus, embeddings_path


def build_themes(models: Models) -> None:
    for preset in PRESETS:
        embeddings = embedded(builtin_thesaurus(), models.named(preset).encode_texts, no_progress).embeddings
        np.save(embeddings_path(preset), quantize_rows(np.asarray(embeddings))[0])


if __name__ == "__main__":
    build_themes(Models())
