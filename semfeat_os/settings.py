"""What the tool takes from this machine: its folders and its cores."""

import os
import uuid
from pathlib import Path

import platformdirs

DEFAULT_INDEX = "photos"
PACKAGE_DATA = Path(__file__).parent / "data"


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def data_dir() -> Path:
    """What cannot be made again: the local node's indexes and imported knowledge bases."""
    home = os.environ.get("SEMFEAT_HOME")
    return Path(home).expanduser().absolute() / "data" if home else platformdirs.user_data_path("semfeat")


def cache_dir() -> Path:
    """What can be downloaded or computed again: programs, models and copies of banks."""
    home = os.environ.get("SEMFEAT_HOME")
    return Path(home).expanduser().absolute() / "cache" if home else platformdirs.user_cache_path("semfeat")


def templates_dir() -> Path:
    return _bundled("index_templates")


def sample_dir() -> Path:
    return _bundled("ingest/sample")


def write_whole(path: Path, data: bytes) -> None:
    """A reader sees the old file or the new one, never a part."""
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_name(f"{path.name}.{uuid.uuid4().hex}")
    unfinished.write_bytes(data)
    unfinished.replace(path)


def _bundled(folder: str) -> Path:
    """A folder that is inside the package in a wheel, and beside it in a checkout."""
    package = Path(__file__).parent
    return package / folder if (package / folder).is_dir() else package.parent / folder
