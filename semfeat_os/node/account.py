"""The account that the local node runs under. OpenSearch refuses root, so root runs it as `nobody`."""

import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from semfeat_os.errors import NodeError

UNPRIVILEGED = "nobody"


def is_root() -> bool:
    return sys.platform != "win32" and os.geteuid() == 0


def process_arguments() -> dict[str, Any]:
    """What `subprocess` needs to start a program under the node's account."""
    if not is_root():
        return {}
    import pwd

    try:
        entry = pwd.getpwnam(UNPRIVILEGED)
    except KeyError:
        raise NodeError(
            f"OpenSearch does not run as root, and there is no user {UNPRIVILEGED!r}. Run as an ordinary user."
        ) from None
    return {"user": entry.pw_uid, "group": entry.pw_gid, "extra_groups": []}


def can_enter(folder: Path) -> bool:
    """Whether the node's account may pass through every folder on the way to this one."""
    return not is_root() or subprocess.run(["test", "-x", folder.resolve()], **process_arguments()).returncode == 0


def make_passable(folder: Path) -> None:
    """Creates the missing folders of a path, so that the node's account can pass them whatever root's umask."""
    for missing in reversed([each for each in (folder, *folder.parents) if not each.exists()]):
        missing.mkdir(exist_ok=True)
        if is_root():
            missing.chmod(0o755)


def hand_over(folder: Path) -> None:
    """Gives one of the node's own folders to its account, and closes it to all others."""
    folder.chmod(0o700)
    if account := process_arguments():
        for _, _, files, parent in os.fwalk(folder, topdown=False):
            for name in [*files, "."]:
                os.chown(name, account["user"], account["group"], dir_fd=parent, follow_symlinks=False)
