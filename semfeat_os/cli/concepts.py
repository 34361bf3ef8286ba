"""`semfeat concepts`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from semfeat_os.cli.changing import Changing, Replace
from semfeat_os.cli.options import AsJson, Target, group, grouped
from semfeat_os.cli.output import note, progress, safe, show, show_json
from semfeat_os.cli.training import train
from semfeat_os.cli.writing import finish, report_failure

app = group("")
concepts = group("List, add, remove and train the concepts of an index.")
app.add_typer(concepts, name="concepts")
concepts.command()(train)


@concepts.command("list")
@grouped
def list_(
    target: Target,
    containing: Annotated[str, typer.Argument(help="Only those with this in a name or synonym.")] = "",
    own: Annotated[bool, typer.Option("--own", help="Only added and learned concepts.")] = False,
    as_json: AsJson = False,
) -> None:
    """Print each concept's name, origin and synonyms."""
    entries = target.open().concepts.entries(containing, own)
    if as_json:
        show_json([asdict(entry) for entry in entries])
    elif entries:
        show("\n".join(f"{safe(each.name)}\t{each.origin}\t{safe(', '.join(each.synonyms))}" for each in entries))
    else:
        note("No concept matches.")


@concepts.command()
@grouped
def add(
    changing: Changing,
    target: Target,
    names: Annotated[list[str] | None, typer.Argument(help="Names, each in quotes if it has spaces.")] = None,
    word_list: Annotated[
        Path | None, typer.Option("--from", help="One name a line, or a table with `name` and `synonyms`.")
    ] = None,
    replace: Replace = False,
    skip_existing: Annotated[bool, typer.Option("--skip-existing", help="Leave out names that exist.")] = False,
) -> None:
    """Add concepts that the model knows by name."""
    from semfeat_os.training.concepts.names import read_word_list

    listed = [*(names or ()), *(read_word_list(word_list) if word_list else ())]
    changing.finish(changing.open(target).add(listed, replace, skip_existing))


@concepts.command()
@grouped
def remove(
    changing: Changing,
    target: Target,
    names: Annotated[list[str] | None, typer.Argument(help="Names or synonyms.")] = None,
    built_in: Annotated[bool, typer.Option("--built-in", help="Remove all built-in concepts.")] = False,
) -> None:
    """Remove concepts from the bank and from every record."""
    changing.finish(changing.open(target).remove(names or (), built_in))


@concepts.command()
@grouped
def reset(
    changing: Changing,
    target: Target,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False,
) -> None:
    """Go back to the built-in concepts, and discard the added and learned ones."""
    if not yes:
        typer.confirm(f"Discard the added and learned concepts of {safe(target.index)}?", abort=True, err=True)
    changing.finish(changing.open(target).reset())


@concepts.command()
@grouped
def apply(
    target: Target,
    rate: Annotated[float | None, typer.Option(min=0.001, help="The most records to write in a second.")] = None,
    as_json: AsJson = False,
) -> None:
    """Bring every record to the present bank, from its stored vector. It can be stopped and run again."""
    finish(target.open().apply(report_failure, rate), as_json=as_json)


@concepts.command()
@grouped
def export(file: Annotated[Path, typer.Argument(help="The bank file to write.")], target: Target) -> None:
    """Write the added and learned concepts to a file."""
    note(safe(f"Wrote {len(target.open().concepts.export(file)):,} concepts to {file}."))


@concepts.command("import")
@grouped
def import_(
    file: Annotated[Path, typer.Argument(help="From `concepts export` or `concepts train --save`.")],
    changing: Changing,
    target: Target,
    replace: Replace = False,
    alone: Annotated[bool, typer.Option("--alone", help="Remove the built-in concepts.")] = False,
) -> None:
    """Add the concepts of a bank file that was made for the index's model."""
    changing.finish(changing.open(target).include(file, replace, alone))


@concepts.command()
def rebuild(
    model: Annotated[str, typer.Option(help="best or fast.")],
    background: Annotated[Path, typer.Option(help="A folder of about 1,000 diverse photos.")],
    calibrate: Annotated[bool, typer.Option("--calibrate", help="Measure the int8 ranges again first.")] = False,
) -> None:
    """For developers: overwrite the bank that ships with a preset. It takes minutes."""
    from semfeat_os.build.banks import rebuild

    show(str(rebuild(model, background, calibrate, progress)))
