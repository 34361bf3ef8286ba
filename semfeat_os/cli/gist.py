"""`semfeat gist` and `semfeat topics`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from semfeat_os.cli.options import AsJson, Target, group, grouped
from semfeat_os.cli.output import note, progress, safe, show, show_json
from semfeat_os.cli.writing import report_failure, summary_line
from semfeat_os.records import Summary

if TYPE_CHECKING:
    from semfeat_os.api.topics import TopicChange

Defer = Annotated[bool, typer.Option("--defer", help="Leave the records to a later `concepts apply`.")]

app = group("")
gist = group("Import and choose thesauri and knowledge bases, and train the gist ranker.")
topics = group("Teach an index your own subject headings.")
app.add_typer(gist, name="gist")
app.add_typer(topics, name="topics")


@gist.command("import")
def import_(
    source: Annotated[
        Path, typer.Argument(help="A thesaurus (SKOS, a table or an indented list), or a folder of a wiki's dumps.")
    ],
) -> None:
    """Read your own thesaurus, or build a knowledge base from Wikipedia, and print its name. No server is needed."""
    from semfeat_os.knowledge.store import import_knowledge
    from semfeat_os.themes.store import import_thesaurus, open_thesaurus

    if source.is_dir():
        show(name := import_knowledge(source, progress))
        note(f"To take an index's gist from it, run `semfeat gist use {name}`.")
    else:
        show(name := import_thesaurus(source))
        terms = open_thesaurus(name).terms
        counts = f"{len(terms):,} terms, of which {sum(bool(term.broader) for term in terms):,} have a broader one"
        note(f"Read {counts}. To take an index's themes from it, run `semfeat gist use {name}`.")


@gist.command("themes")
@grouped
def list_themes(target: Target, as_json: AsJson = False) -> None:
    """Print each theme of the index's thesaurus: its path, its id, and whether it needs a record's text."""
    from semfeat_os.themes.safety import needs_text

    thesaurus = target.open().gist.thesaurus()
    terms = enumerate(zip(thesaurus.terms, needs_text(thesaurus), strict=True))
    rows = sorted((thesaurus.lineage(at), term.id, text) for at, (term, text) in terms)
    if as_json:
        show_json([{"path": path, "id": id_, "needs_text": text} for path, id_, text in rows])
    else:
        show("\n".join(f"{safe(' > '.join(path))}\t{safe(id_)}\t{'text' * text}" for path, id_, text in rows))


@gist.command("list")
def list_knowledge(as_json: AsJson = False) -> None:
    """Print the name, number of nodes and file of each knowledge base and thesaurus on this machine."""
    from semfeat_os.knowledge.store import knowledge_names, open_knowledge
    from semfeat_os.themes.store import open_thesaurus, thesaurus_files

    bases = {name: open_knowledge(name) for name in knowledge_names()}
    rows = [{"name": name, "nodes": len(base), "file": str(base.path)} for name, base in bases.items()]
    rows += [{"name": x, "nodes": len(open_thesaurus(x).terms), "file": str(at)} for x, at in thesaurus_files().items()]
    if as_json:
        show_json(rows)
    else:
        show("\n".join("\t".join(map(safe, row.values())) for row in rows))


@gist.command()
@grouped
def use(
    name: Annotated[
        str,
        typer.Argument(help="A listed name, wikipedia or thesaurus (the latest import), themes (built in), or none."),
    ],
    target: Target,
    defer: Defer = False,
    as_json: AsJson = False,
) -> None:
    """Choose the knowledge base that an index's gist comes from, or the thesaurus of its themes."""
    photos = target.open()
    applied = photos.gist.options(defer, report_failure).use(None if name == "none" else name)
    if outdated := [entry.name for entry in photos.topics.entries() if entry.outdated]:
        note(safe(f"Train these topics again, since they name concepts of another knowledge base: {_some(outdated)}"))
    knowledge, own = photos.stored().settings.knowledge, photos.stored().settings.thesaurus
    line = f"Knowledge base: {knowledge or 'none'}."
    if knowledge and own:
        line += f" Themes: your thesaurus of {len(photos.gist.thesaurus().terms):,} terms."
    _finish({"knowledge": knowledge, "thesaurus": own} if as_json else line, applied)


@gist.command("train")
@grouped
def train_ranker(
    labels: Annotated[Path, typer.Argument(help="A table with the columns id, concept and grade.")],
    target: Target,
    defer: Defer = False,
    as_json: AsJson = False,
) -> None:
    """Learn how to rank gist concepts from your own graded labels."""
    done = target.open().gist.options(defer, report_failure).train(labels)
    if done.unmatched:
        note(f"{done.unmatched:,} labels name a concept that is not in their record's graph, and were not used.")
    if done.map_after < done.map_before:
        note("The new ranker does worse on your held-out labels. `semfeat gist reset` goes back to the shipped one.")
    line = (
        f"Learned from {done.records:,} records. Held-out MAP: {done.map_before:.3f} before, {done.map_after:.3f} now."
    )
    _finish(asdict(done) if as_json else line, done.applied)


@gist.command()
@grouped
def reset(target: Target, defer: Defer = False, as_json: AsJson = False) -> None:
    """Go back to the shipped ranker."""
    applied = target.open().gist.options(defer, report_failure).reset()
    _finish({} if as_json else "The index uses the shipped ranker.", applied)


@topics.command("train")
@grouped
def train_topics(
    labels: Annotated[Path, typer.Argument(help="A table with the columns id and topic.")],
    target: Target,
    inputs: Annotated[str, typer.Option(help="gist; terms (gist and visual); or all (the vector too).")] = "all",
    defer: Defer = False,
    as_json: AsJson = False,
) -> None:
    """Learn topics from labelled records. `search --topic` can use them at once."""
    _finish_topics(target.open().topics.options(defer, report_failure).train(labels, inputs), as_json)


@topics.command("list")
@grouped
def list_topics(target: Target, as_json: AsJson = False) -> None:
    """Print each topic's name, number of examples and heaviest terms."""
    entries = target.open().topics.entries()
    if as_json:
        show_json([asdict(entry) for entry in entries])
    elif entries:
        show("\n".join(f"{safe(each.name)}\t{each.examples}\t{safe(', '.join(each.terms))}" for each in entries))
    else:
        note("There are no topics. Learn some with `semfeat topics train`.")


@topics.command()
@grouped
def remove(
    names: Annotated[list[str], typer.Argument(help="Topics.")],
    target: Target,
    defer: Defer = False,
    as_json: AsJson = False,
) -> None:
    """Remove topics from the index and from every record."""
    _finish_topics(target.open().topics.options(defer, report_failure).remove(names), as_json)


def _finish_topics(change: "TopicChange", as_json: bool) -> None:
    if change.skipped:
        note(safe(f"Left out, with fewer than two examples: {_some(change.skipped)}"))
    if not change.templates:
        note("The cluster refused the topics' stored templates. `search --topic` works without them.")
    line = f"Learned: {_some(change.trained)}" if change.trained else f"Removed: {_some(change.removed)}"
    _finish(asdict(change) if as_json else line, change.applied)


def _finish(result: str | dict[str, Any], applied: Summary | None) -> None:
    """Prints a line or JSON, and exits with status 3 if a record failed."""
    if isinstance(result, dict):
        show_json(result | {"applied": applied and asdict(applied)})
    else:
        show(safe(result) + (f"\n{summary_line(applied)}" if applied else ""))
    if not applied:
        note("The records keep their old gist and topics until you run `semfeat concepts apply`.")
    elif applied.failed:
        raise typer.Exit(3)


def _some(names: list[str]) -> str:
    return ", ".join(names) + "." if len(names) <= 10 else f"{', '.join(names[:10])}... ({len(names):,} in all)."
