"""`semfeat status` and `semfeat node`."""

from dataclasses import asdict

from semfeat_os.cli.options import AsJson, Target, group, grouped
from semfeat_os.cli.output import note, progress, safe, show, show_json

app = group("")
node = group("Start or stop the local OpenSearch node.")
app.add_typer(node, name="node")


@app.command()
@grouped
def status(target: Target, as_json: AsJson = False) -> None:
    """Show the cluster, the index's model and bank, and how many records are current, stale and missing."""
    found = asdict(target.open().status())
    if as_json:
        show_json(found)
    else:
        show("\n".join(f"{name:<9} {safe(value)}" for name, value in found.items()))


@node.command()
def start() -> None:
    """Install and start the node if need be, and print its URL."""
    from semfeat_os.node.local import LocalNode

    show(LocalNode().start(progress))


@node.command()
def stop() -> None:
    """Stop the node. Its indexes stay on disk."""
    from semfeat_os.node.local import LocalNode

    note("Stopped." if LocalNode().stop() else "The local node is not running.")
