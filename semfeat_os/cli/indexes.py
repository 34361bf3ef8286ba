"""`semfeat indexes`."""

import sys
from dataclasses import asdict, replace
from typing import Annotated

import typer

from semfeat_os.cli.options import AsJson, Target, group, grouped
from semfeat_os.cli.output import note, safe, show, show_json
from semfeat_os.cli.writing import finish, report_failure, resumable
from semfeat_os.errors import UsageError

app = group("")
indexes = group("List, delete and rebuild indexes.")
app.add_typer(indexes, name="indexes")


@indexes.command("list")
@grouped
def list_(target: Target, as_json: AsJson = False) -> None:
    """List the cluster's indexes that have concepts."""
    found = target.open().indexes()
    if as_json:
        show_json([asdict(each) for each in found])
        return
    rows = [("index", "made by", "model", "records", "MB", "aliases")]
    for each in found:
        sizes = ("closed", "") if each.records is None else (f"{each.records:,}", f"{(each.bytes or 0) / 1e6:,.1f}")
        rows.append((each.name, each.made_by, each.model or "?", *sizes, " ".join(each.aliases)))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    show("\n".join(safe("  ".join(map(str.ljust, row, widths)).rstrip()) for row in rows))


@indexes.command()
@grouped
def delete(
    name: Annotated[str, typer.Argument(help="An index that `ingest` made.")],
    target: Target,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
) -> None:
    """Delete an index with its settings, concepts and stored templates. No picture file is touched."""
    if not yes and not sys.stdin.isatty():
        raise UsageError(f"Deleting {name!r} cannot be undone. Add --yes.")
    if not yes:
        typer.confirm(safe(f"Delete {name!r}, with its corrections and all that it was taught?"), abort=True, err=True)
    replace(target, index=name).open().delete()
    note(safe(f"Deleted {name!r}."))


@indexes.command()
@grouped
def rebuild(
    target: Target,
    rate: Annotated[float | None, typer.Option(help="The most records to write in a second.")] = None,
    as_json: AsJson = False,
) -> None:
    """Index the records' text again with this release's analysers. It reads no picture."""
    with resumable():
        finish(target.open().rebuild(report_failure, rate), as_json=as_json)
