"""Model names, and finding a model's files: a local folder, the hub's cache, or one download."""

import hashlib
import json
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from semfeat_os.errors import ModelError
from semfeat_os.records import Json, Progress
from semfeat_os.settings import cache_dir, write_whole

DEFAULT_MODEL = "best"

CONFIG = "open_clip_config.json"
WEIGHTS = ("open_clip_model.safetensors", "open_clip_pytorch_model.bin")
GET_TORCH = "Install it with `pip install '.[torch]'` in your clone of semfeat-os."
SPELLINGS = "best, fast, hf-hub:OWNER/NAME, ARCHITECTURE:WEIGHTS (as open_clip lists them) or a folder"


@dataclass(frozen=True)
class Preset:
    """A model that ships with its concept bank and with the activation ranges of its int8 image tower."""

    repository: str
    revision: str
    sha256: str
    """Of the weights at that revision. The shipped bank and ranges hold for no others."""
    batch: int
    """Pictures per inference call: enough tokens to amortise reading the weights, few enough to stay in cache."""
    causal: bool = False
    """Whether the text tower ignores the padding after a text, which can then be left out."""


PRESETS = {
    "best": Preset(
        "timm/ViT-B-16-SigLIP2",
        "eee10eff6dd8cabae2d7f379d4e8cfcd352030aa",
        "d0a51069d2fa6c95b371b3bffd2a2c765c1815004798ee99f075290dbca73041",
        batch=2,
    ),
    "fast": Preset(
        "timm/vit_base_patch32_clip_224.openai",
        "a6f597a30f7b82c51704746581f9a4e41421e878",
        "e6d1bd7789aa45192b3bf90570a789b478bae1b74ebcce7eddd908e83a2b7c31",
        batch=8,
        causal=True,
    ),
}


def model_name(identity: str) -> str:
    """An identity without its checksum: "best" for "best@sha256-d0a5"."""
    return identity.partition("@sha256-")[0]


def same_model(one: str, other: str) -> bool:
    """Format 1 knows a hub's model by its name alone, which stands for whatever weights bear that name."""
    return one in (other, model_name(other)) or other == model_name(one)


def has_torch() -> bool:
    return all(map(find_spec, ("torch", "open_clip")))


def require_torch(what: str) -> None:
    if not has_torch():
        raise ModelError(f"{what} needs PyTorch. {GET_TORCH}")


def canonical_name(model: str) -> str:
    """The one spelling that an index records: a preset's name, an absolute folder, or the name as given."""
    for name, preset in PRESETS.items():
        if model.lower() == name or model.removeprefix("hf-hub:") == preset.repository:
            return name
    folder = Path(model.removeprefix("local-dir:")).expanduser()
    return str(folder.resolve()) if folder.is_dir() else model


@dataclass(frozen=True)
class Checkpoint:
    """An open_clip model's folder on this machine."""

    name: str
    folder: Path

    @classmethod
    def from_name(cls, name: str, progress: Progress) -> "Checkpoint":
        """Finds the model under its canonical name. The hub is contacted only while files are missing."""
        if Path(name).is_absolute():
            if not ((Path(name) / CONFIG).is_file() and _weights_in(Path(name))):
                raise ModelError(f"{name} is not an open_clip model folder: it needs {CONFIG} and {WEIGHTS[0]}.")
            return cls(name, Path(name))
        folder = cache_dir() / "models" / hashlib.sha256(name.encode()).hexdigest()[:16]
        preset = PRESETS.get(name)
        if not _weights_in(folder):
            repository, revision = (preset.repository, preset.revision) if preset else (_repository(name), None)
            if cached := _in_hub_cache(repository, revision):
                folder = cached
            else:
                progress(f"Downloading the model {name} (once)", 0, None)
                _download(repository, revision, folder)
        checkpoint = cls(name, folder)
        if preset and checkpoint.sha256 != preset.sha256:
            raise ModelError(f"{checkpoint.weights} is not the weights of the model {name}. Delete it, and run again.")
        return checkpoint

    @cached_property
    def config(self) -> Json:
        try:
            config: Json = json.loads((self.folder / CONFIG).read_bytes())
            config["model_cfg"]["embed_dim"]
        except (ValueError, KeyError, TypeError) as error:
            raise ModelError(f"{self.folder / CONFIG} is not an open_clip configuration: {error!r}") from error
        return config

    @property
    def weights(self) -> Path:
        return _weights_in(self.folder)[0]

    @cached_property
    def sha256(self) -> str:
        """Of the weights. Reading them takes seconds, so it is remembered for as long as the file stays as it is."""
        status = self.weights.stat()
        state = f"{self.weights.resolve()} {status.st_size} {status.st_mtime_ns}".encode(errors="replace")
        remembered = cache_dir() / "checksums" / hashlib.sha256(state).hexdigest()[:32]
        if remembered.is_file():
            return remembered.read_text()
        with self.weights.open("rb") as file:
            found = hashlib.file_digest(file, "sha256").hexdigest()
        with suppress(OSError):  # A read-only cache only costs the reading each time.
            write_whole(remembered, found.encode())
        return found

    @property
    def identity(self) -> str:
        """Differs for different weights. A folder may be moved, so its path is no part of it."""
        return f"{'' if Path(self.name).is_absolute() else f'{self.name}@'}sha256-{self.sha256[:16]}"

    @property
    def converted(self) -> Path:
        """The folder for what is derived from this model."""
        return cache_dir() / "converted" / hashlib.sha256(self.identity.encode()).hexdigest()[:16]

    def load_torch(self) -> Any:
        """The original model, in fp32 on the CPU."""
        import open_clip

        try:
            return open_clip.create_model(f"local-dir:{self.folder}").eval()
        except Exception as error:
            raise ModelError(f"open_clip cannot load the model in {self.folder}: {error}") from error


def _weights_in(folder: Path) -> list[Path]:
    return [folder / name for name in WEIGHTS if (folder / name).is_file()]


def _repository(name: str) -> str:
    if name.startswith("hf-hub:"):
        return name.removeprefix("hf-hub:")
    architecture, _, tag = name.partition(":")
    if tag:
        require_torch(f"The model {name}")
        import open_clip

        if hub := open_clip.get_pretrained_cfg(architecture, tag).get("hf_hub"):
            return "/".join(hub.split("/")[:2])
    raise ModelError(f"Unknown model {name!r}. Give {SPELLINGS}.")


def _in_hub_cache(repository: str, revision: str | None) -> Path | None:
    """Where another program has already downloaded all of the model."""
    from huggingface_hub import try_to_load_from_cache

    found = (try_to_load_from_cache(repository, file, revision=revision) for file in (CONFIG, "tokenizer.json"))
    config, tokenizer = (Path(each) if isinstance(each, str) else None for each in found)
    # open_clip fetches no tokenizer file for the models that use its own.
    whole = config and _weights_in(config.parent) and (tokenizer or "hf_tokenizer_name" not in config.read_text())
    return config.parent if config and whole else None


def _download(repository: str, revision: str | None, folder: Path) -> None:
    from huggingface_hub import hf_hub_download, list_repo_files
    from huggingface_hub.utils import disable_progress_bars

    disable_progress_bars()
    try:
        present = list_repo_files(repository, revision=revision)
        weights = [file for file in WEIGHTS if file in present][:1]
        if CONFIG not in present or not weights:
            raise ModelError(f"{repository} holds no open_clip model: it needs {CONFIG} and {WEIGHTS[0]}.")
        # The weights come last, so that their presence means that the download is whole.
        for file in [CONFIG, *(file for file in present if file.startswith("tokenizer")), *weights]:
            hf_hub_download(repository, file, revision=revision, local_dir=folder)
    except ModelError:
        raise
    except Exception as error:
        cause = (str(error).strip() or type(error).__name__).splitlines()[0]
        raise ModelError(
            f"Cannot download the model {repository} from huggingface.co: {cause} "
            "Check the name and the network, or pass a local folder as --model."
        ) from error
