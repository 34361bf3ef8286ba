import ast
import re
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).parents[1]
TREES = {
    ".".join(file.relative_to(ROOT).with_suffix("").parts): ast.parse(file.read_text())
    for file in (ROOT / "semfeat_os").rglob("*.py")
    if not file.name.startswith("__")
}


def imports(tree):
    """The modules that one imports, inside functions and for type checking too."""
    nodes = [node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)]
    return TREES.keys() & {name for n in nodes for name in (n.module, *(f"{n.module}.{x.name}" for x in n.names))}


def test_packages_import_only_from_lines_above_them_in_the_docs():
    table = (ROOT / "docs" / "architecture.md").read_text().split("| Job |")[1].split("\n\n")[0]
    rows = [re.findall(r"`(\w+)`", row.split("|")[1]) for row in table.splitlines()[2:]]
    depth = {name: number for number, row in enumerate(rows) for name in row}
    pairs = {(name.split(".")[1], other.split(".")[1]) for name, tree in TREES.items() for other in imports(tree)}
    assert depth.keys() == {name.split(".")[1] for name in TREES}
    assert [(own, other) for own, other in pairs if own != other and depth[other] >= max(depth[own], 1)] == []


def test_no_modules_import_each_other_in_a_circle():
    order = TopologicalSorter({name: imports(tree) for name, tree in TREES.items()}).static_order()
    assert sorted(order) == sorted(TREES)


def test_encoders_know_no_sources():
    used = {other for name, tree in TREES.items() if ".encoders." in name for other in imports(tree)}
    assert used and not [name for name in used if name.split(".")[1] in ("sources", "pictures")]


def test_a_class_name_means_one_thing():
    names = Counter(node.name for tree in TREES.values() for node in tree.body if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []
