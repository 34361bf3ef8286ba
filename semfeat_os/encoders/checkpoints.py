"""Finding a model's files: a local folder, or one download from the Hugging Face hub."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from semfeat_os.encoders.presets import PRESETS
from semfeat_os.errors import ModelError
from semfeat_os.records import Json, Progress
from semfeat_os.settings import cache_dir

CONFIG = "open_clip_config.json"
WEIGHTS = ("open_clip_model.safetensors", "open_clip_pytorch_model.bin")
SPELLINGS = "best, fast, hf-hub:OWNER/NAME, ARCHITECTURE:WEIGHTS (as open_clip lists them) or a folder"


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
        if not _weights_in(folder):
            repository = _repository(name)
            progress(f"Downloading the model {name} (once)", 0, None)
            _download(repository, folder)
        return cls(name, folder)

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
    def identity(self) -> str:
        """Equal for equal weights. A folder may be moved or retrained in place, so it is known by its content."""
        if not Path(self.name).is_absolute():
            return self.name
        with self.weights.open("rb") as file:
            return "sha256-" + hashlib.file_digest(file, "sha256").hexdigest()[:16]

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
    if name in PRESETS:
        return PRESETS[name].repository
    if name.startswith("hf-hub:"):
        return name.removeprefix("hf-hub:")
    architecture, _, tag = name.partition(":")
    if tag:
        import open_clip

        if hub := open_clip.get_pretrained_cfg(architecture, tag).get("hf_hub"):
            return "/".join(hub.split("/")[:2])
    raise ModelError(f"Unknown model {name!r}. Give {SPELLINGS}.")


def _download(repository: str, folder: Path) -> None:
    from huggingface_hub import hf_hub_download, list_repo_files
    from huggingface_hub.utils import disable_progress_bars

    disable_progress_bars()
    try:
        present = list_repo_files(repository)
        weights = [file for file in WEIGHTS if file in present][:1]
        if CONFIG not in present or not weights:
            raise ModelError(f"{repository} holds no open_clip model: it needs {CONFIG} and {WEIGHTS[0]}.")
        # The weights come last, so that their presence means that the download is whole.
        for file in [CONFIG, *(file for file in present if file.startswith("tokenizer")), *weights]:
            hf_hub_download(repository, file, local_dir=folder)
    except ModelError:
        raise
    except Exception as error:
        cause = (str(error).strip() or type(error).__name__).splitlines()[0]
        raise ModelError(
            f"Cannot download the model {repository} from huggingface.co: {cause} "
            "Check the name and the network, or pass a local folder as --model."
        ) from error
