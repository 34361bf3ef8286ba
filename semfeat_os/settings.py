"""Where the tool keeps things on disk."""

import os
from pathlib import Path

import platformdirs

DEFAULT_INDEX = "photos"
PACKAGE_DATA = Path(__file__).parent / "data"


def data_dir() -> Path:
    """What cannot be made again: the local node's indexes and imported knowledge bases."""
    home = os.environ.get("SEMFEAT_HOME")
    return Path(home).expanduser().absolute() / "data" if home else platformdirs.user_data_path("semfeat")


def cache_dir() -> Path:
    """What can be downloaded or computed again: programs, models and copies of banks."""
    home = os.environ.get("SEMFEAT_HOME")
    return Path(home).expanduser().absolute() / "cache" if home else platformdirs.user_cache_path("semfeat")


def templates_dir() -> Path:
    """`index_templates/`, which is inside the package in a wheel and beside it in a checkout."""
    packaged = Path(__file__).parent / "index_templates"
    return packaged if packaged.is_dir() else Path(__file__).parent.parent / "index_templates"
