import ast
import re
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_packages_import_only_from_lines_above_them_in_the_docs():
    table = (ROOT / "docs" / "architecture.md").read_text().split("| Job |")[1].split("\n\n")[0]
    rows = [re.findall(r"`(\w+)`", row.split("|")[1]) for row in table.splitlines()[2:]]
    depth = {name: number for number, row in enumerate(rows) for name in row}
    upward = []
    for file in (ROOT / "semfeat_os").glob("*/**/*.py"):
        own = file.relative_to(ROOT / "semfeat_os").parts[0]
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("semfeat_os."):
                other = node.module.split(".")[1]
                if other != own and depth[other] >= depth[own]:
                    upward.append(f"{file.relative_to(ROOT)} imports {node.module}")
    assert len(depth) > 15 and upward == []
