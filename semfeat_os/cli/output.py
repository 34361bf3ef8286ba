"""What the terminal shows. Data goes to stdout, and progress and errors to stderr."""

import json
import sys
import threading
import time
from typing import Any

_LOG_SECONDS = 10.0


def safe(text: object) -> str:
    """Text from a record or a file name, without the control characters that a terminal would act on."""
    return "".join(each if each.isprintable() else repr(each)[1:-1] for each in str(text))


def show(text: str = "") -> None:
    progress.clear()
    print(text, flush=True)


def show_json(value: Any) -> None:
    show(json.dumps(value, indent=2, ensure_ascii=False))


def note(text: str) -> None:
    progress.clear()
    print(text, file=sys.stderr, flush=True)


class _Progress:
    """A `Progress`: a bar on a terminal, and a line every ten seconds in a log."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._task = ""
        self._started = self._shown = 0.0
        self._first = 0
        self._bar: Any = None

    def __call__(self, task: str, done: int, total: int | None) -> None:
        with self._lock:
            now = time.monotonic()
            if task != self._task:
                self._task, self._started, self._shown, self._first = task, now, now, done
                if not done and total is None:
                    note(task)
            if done != total and now - self._shown >= (0.2 if sys.stderr.isatty() else _LOG_SECONDS):
                self._shown = now
                self._draw(done, total, (done - self._first) / (now - self._started))

    def clear(self) -> None:
        with self._lock:
            if self._bar:
                self._bar.stop()
                self._bar = None

    def _draw(self, done: int, total: int | None, rate: float) -> None:
        figures = f"{done:,}{f' of {total:,}' if total else ''}, {rate:,.1f}/s"
        if total and rate:
            minutes, seconds = divmod(round(max(0, total - done) / rate), 60)
            figures += f", {minutes // 60}:{minutes % 60:02}:{seconds:02} left"
        if not sys.stderr.isatty():
            note(f"{self._task}: {figures}")
            return
        if not self._bar:
            from rich.console import Console
            from rich.progress import BarColumn, Progress, TextColumn

            columns = TextColumn("{task.description}", markup=False), BarColumn(), TextColumn("{task.fields[figures]}")
            self._bar = Progress(*columns, console=Console(stderr=True), transient=True, auto_refresh=False)
            self._bar.add_task(self._task, figures=figures)
            self._bar.start()
        self._bar.update(0, description=self._task, completed=done, total=total, figures=figures, refresh=True)


progress = _Progress()
