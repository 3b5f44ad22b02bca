"""Runs the Python code on pages of the manual, and draws their figures anew.

A picture that directly follows a block of code is that block's figure, and so is one that a comment
``<!-- figure: PATH -->`` names there. With ``--data``, a page that
has the line ``path = None`` reads that file instead of making up its data. Its figures then go to
the current folder, so that the manual's own stay as they are.
"""

import argparse
import re
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import matplotlib.pyplot as plt

BLOCK = re.compile(
    r"```python\n(.*?)```(?:\s*(?:!\[[^\]]*\]\(|<!-- figure: )([^)\s]*))?", re.DOTALL
)


def run(page, folder, data=None):
    """Returns the page's variables. Figures go to ``folder``, by the paths that the page gives."""
    variables = {}
    for code, picture in BLOCK.findall(page.read_text("utf-8")):
        exec(code.replace("path = None", f"path = {data!r}"), variables)
        if picture:
            target = folder / (Path(picture).name if data else picture)
            target.parent.mkdir(parents=True, exist_ok=True)
            plt.savefig(target, dpi=80, bbox_inches="tight")
        plt.close("all")
    return variables


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", nargs="+", type=Path)
    parser.add_argument("--data", metavar="FILE", help="the real data for a page of docs/jobs")
    options = parser.parse_args()
    data = options.data and str(Path(options.data).resolve())
    for page in map(Path.resolve, options.pages):
        folder = Path.cwd() if data else page.parent
        with TemporaryDirectory() as scratch, chdir(scratch):  # some pages write files
            run(page, folder, data)


if __name__ == "__main__":
    main()
