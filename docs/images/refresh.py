"""Remakes reports/sample.pdf and the pictures in this folder from the bundled examples. It needs Poppler.

Usage: python docs/images/refresh.py
"""

import io
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pikepdf
from PIL import Image, ImageOps

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
PICTURES = {
    "sales": {"summary": "Summary", "slopes": "How the slopes compare", "group": "Edwards"},
    "housing-trend": {"time-series": "Austin"},
}
"""For each example, the pictures' names and the bookmarks of their pages."""
GROUP_PAGES = {"sales": 6, "housing-trend": "all"}


def report(example: str, folder: Path) -> Path:
    command = [Path(sys.executable).with_name("fitsheet"), "run", f"{example}.yaml", "--quiet", "--output", folder]
    subprocess.run([*command, "--set", f"report.group_pages={GROUP_PAGES[example]}"], check=True, cwd=ROOT / "configs")
    return folder / "latest" / "report.pdf"


def page_of(bookmark: str, path: Path) -> int:
    with pikepdf.open(path) as pdf, pdf.open_outline() as outline:
        item = next(item for top in outline.root for item in (top, *top.children) if item.title == bookmark)
        return pikepdf.Page(item.destination[0]).index + 1


def picture(path: Path, page: int) -> Image.Image:
    """Drawn large and scaled down, which keeps thin lines even."""
    command = ["pdftoppm", "-png", "-r", "200", "-f", str(page), "-l", str(page), path]
    drawn = Image.open(io.BytesIO(subprocess.run(command, check=True, capture_output=True).stdout))
    return ImageOps.expand(drawn.reduce(2), 1, "#c3cad1")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for example, pictures in PICTURES.items():
            path = report(example, Path(scratch) / example)
            for name, bookmark in pictures.items():
                picture(path, page_of(bookmark, path)).save(HERE / f"{name}.png", optimize=True)
            if example == "sales":
                shutil.copyfile(path, ROOT / "reports" / "sample.pdf")


if __name__ == "__main__":
    main()
