"""Writes the presets' embeddings of what queries must not mean: `python -m semfeat_os.build.blocked`."""

import numpy as np

from semfeat_os.encoders.checkpoints import PRESETS
from semfeat_os.runs.models import Models
from semfeat_os.search.guard import embed_meanings, meanings_path

if __name__ == "__main__":
    for preset in PRESETS:
        np.save(meanings_path(preset), embed_meanings(Models().named(preset)).astype(np.float16))
