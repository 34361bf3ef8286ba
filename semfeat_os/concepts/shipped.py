"""The presets' banks, which are package data."""

from functools import cache
from pathlib import Path

from semfeat_os.concepts.bank import Bank, stated_identity
from semfeat_os.encoders.checkpoints import PRESETS
from semfeat_os.settings import PACKAGE_DATA


def shipped_path(preset: str) -> Path:
    return PACKAGE_DATA / f"{preset}.bank"


def background_path(preset: str) -> Path:
    return PACKAGE_DATA / f"{preset}.background"


@cache
def shipped_bank(preset: str) -> Bank:
    return Bank.from_file(shipped_path(preset))


def find_shipped(identity: str) -> Bank | None:
    for preset in PRESETS:
        with shipped_path(preset).open("rb") as file:
            if stated_identity(file.readline()) == identity:
                return shipped_bank(preset)
    return None
