"""What the commands that write records share: their options, and how a run is reported."""

import json
import os
import signal
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from semfeat_os.cli.output import note, safe, show, show_json
from semfeat_os.errors import UsageError
from semfeat_os.records import Failure, Summary

_MEBIBYTE = 2**20


@dataclass(frozen=True)
class Computing:
    model: Annotated[str | None, typer.Option(help="best (default), fast, or an open_clip name or folder.")] = None
    top_k: Annotated[int | None, typer.Option(help="Concepts kept for each picture.")] = None
    gist: Annotated[bool | None, typer.Option(help="Work out what each picture is about. Default: on.")] = None
    thumbnails: Annotated[bool | None, typer.Option(help="Store previews. Default: in indexes that ingest makes.")] = (
        None
    )
    device: Annotated[str, typer.Option(help="auto, cpu, cuda, cuda:N or mps.")] = "auto"
    threads: Annotated[int | None, typer.Option(min=1, help="Cores to use. Default: all.")] = None
    ray: Annotated[bool, typer.Option("--ray", help="Encode on the Ray at RAY_ADDRESS, or on a private one.")] = False
    rate: Annotated[float | None, typer.Option(help="The most records to write in a second.")] = None
    failures: Annotated[Path, typer.Option(help="Where failed records are listed.")] = Path("semfeat-failed.jsonl")
    reread: Annotated[bool, typer.Option("--reread", help="Read files whose size and time did not change.")] = False

    def choices(self) -> dict[str, Any]:
        return {"model": self.model, "k": self.top_k, "gist": self.gist, "thumbnails": self.thumbnails}


@dataclass(frozen=True)
class Fetching:
    header: Annotated[
        list[str] | None,
        typer.Option(
            help="'Name: value' to send with downloads. Repeatable. Put secrets in SEMFEAT_HEADERS, one a line."
        ),
    ] = None
    header_host: Annotated[list[str] | None, typer.Option(help="A host that may see the headers. Repeatable.")] = None
    download_timeout: Annotated[float, typer.Option(help="Seconds for one download, with its retries.")] = 60
    download_retries: Annotated[int, typer.Option(help="Further tries after a passing failure.")] = 3
    max_download_mib: Annotated[float, typer.Option(help="The largest download.")] = 200
    max_file_mib: Annotated[float, typer.Option(help="The largest picture file.")] = 1024

    def options(self) -> dict[str, Any]:
        lines = [*filter(str.strip, os.environ.get("SEMFEAT_HEADERS", "").splitlines()), *(self.header or ())]
        if not all(":" in line for line in lines):
            raise UsageError("A header is written as 'Name: value'.")
        return {
            "headers": {name.strip(): value.strip() for name, _, value in (line.partition(":") for line in lines)},
            "header_hosts": self.header_host or (),
            "timeout": self.download_timeout,
            "retries": self.download_retries,
            "max_download_bytes": round(self.max_download_mib * _MEBIBYTE),
            "max_bytes": round(self.max_file_mib * _MEBIBYTE),
        }


def report_failure(failure: Failure) -> None:
    note(safe(f"Failed: {failure.image or failure.id}: {failure.cause}"))


def summary_line(summary: Summary) -> str:
    counts = {"moved": summary.moved, "deleted": summary.deleted, "kept out": summary.kept_out}
    more = "".join(f" {count:,} {name}." for name, count in counts.items() if count)
    if summary.skipped:
        kinds = ", ".join(f"{count:,} {suffix or 'without a suffix'}" for suffix, count in summary.skipped.items())
        more += safe(f" Skipped: {kinds}.")
    return (
        f"{summary.offered:,} offered: {summary.written:,} written, {summary.unchanged:,} unchanged, "
        f"{summary.failed:,} failed, in {summary.seconds:.1f} s ({summary.offered / summary.seconds:,.1f}/s).{more}"
    )


def finish(summary: Summary, as_json: bool = False, remedy: str = "Run again to retry them.") -> None:
    """Prints the summary, and exits with status 3 if a record failed."""
    if as_json:
        show_json(asdict(summary))
    else:
        show(summary_line(summary))
    if summary.failed:
        note(f"Some records failed. {remedy}")
        raise typer.Exit(3)


def follow(rounds: Generator[Summary, None, None], as_json: bool) -> None:
    """Prints a watch's first round, and each that did something. Ctrl-C and SIGTERM are how it is meant to end."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), closing(rounds):
        for number, summary in enumerate(each for each in rounds if each.seconds):
            if not number or summary.written or summary.failed or summary.deleted:
                show(json.dumps(asdict(summary)) if as_json else summary_line(summary))


@contextmanager
def resumable() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        note("Interrupted. What was written is kept: run the same command to go on.")
        raise typer.Exit(130) from None
