"""Model names: the two presets, and the spellings of any other open_clip model."""

from dataclasses import dataclass
from pathlib import Path

DEFAULT_MODEL = "best"


@dataclass(frozen=True)
class Preset:
    """A model that ships with its concept bank and with the activation ranges of its int8 image tower."""

    repository: str
    batch: int
    """Pictures per inference call: enough tokens to amortise reading the weights, few enough to stay in cache."""
    causal: bool = False
    """Whether the text tower ignores the padding after a text, which can then be left out."""


PRESETS = {
    "best": Preset("timm/ViT-B-16-SigLIP2", batch=2),
    "fast": Preset("timm/vit_base_patch32_clip_224.openai", batch=8, causal=True),
}


def canonical_name(model: str) -> str:
    """The one spelling that an index records: a preset's name, an absolute folder, or the name as given."""
    for name, preset in PRESETS.items():
        if model.lower() == name or model.removeprefix("hf-hub:") == preset.repository:
            return name
    folder = Path(model.removeprefix("local-dir:")).expanduser()
    return str(folder.resolve()) if folder.is_dir() else model
