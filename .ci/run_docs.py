"""Runs the `sh` and `python` blocks of the README and the docs.  Usage: run_docs.py [PAGE ...]

Each page runs in order in a fresh copy of the checkout's examples, and its Python blocks share one interpreter.
`<!-- not run -->` on the line before a block skips it. `<!-- file: NAME -->` writes the block to that file.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import chdir
from pathlib import Path
from typing import Any, NamedTuple

ROOT = Path(__file__).resolve().parents[1]
_BLOCK = re.compile(r"^(?:<!-- (not run|file: [^\n]+?) -->\n+)?```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
# The checkout is already set up and `make test` has run, so here make only has to know the target, or write a report.
_MAKE = 'make() { if [ "$1" = report ]; then command make -o setup "$@"; else command make -n -C "$REPO" "$@"; fi; }\n'


class Block(NamedTuple):
    line: int
    mark: str
    language: str
    text: str


def blocks(page: str) -> Iterator[Block]:
    for found in _BLOCK.finditer(page):
        yield Block(page.count("\n", 0, found.start(3)), found[1] or "", found[2], found[3])


def run_page(page: Path) -> int:
    """How many blocks ran. A failure raises."""
    namespace: dict[str, Any] = {"__name__": "__main__"}
    count = 0
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        shutil.copytree(ROOT / "configs", "configs")
        shutil.copy(ROOT / "Makefile", "Makefile")
        Path(".venv").symlink_to(sys.prefix)
        for block in blocks(page.read_text(encoding="utf-8")):
            if block.mark.startswith("file: "):
                target = Path(block.mark.removeprefix("file: "))
                target.parent.mkdir(parents=True, exist_ok=True)
                target.write_text(block.text, encoding="utf-8")
            elif not block.mark and block.language == "python":
                exec(compile("\n" * block.line + block.text, page, "exec"), namespace)
                count += 1
            elif not block.mark and block.language in ("sh", "bash"):
                _run_shell(page, block)
                count += 1
    return count


def _run_shell(page: Path, block: Block) -> None:
    command = ["bash", "-euo", "pipefail", "-c", _MAKE + block.text]
    environment = {**os.environ, "REPO": str(ROOT)}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    if done.returncode:
        sys.exit(f"FAIL {page}:{block.line}: exit status {done.returncode}\n{block.text}\n{done.stdout}{done.stderr}")


if __name__ == "__main__":
    pages = [Path(name).resolve() for name in sys.argv[1:]] or [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    for page in pages:
        print(f"ok   {page.name}: {run_page(page)} blocks", flush=True)
