"""Writes the references for commands, settings, functions and resource types into docs/reference."""

import argparse
import sys
from pathlib import Path

from tools.reference import commands, functions, resource_types, settings
from tools.reference.markdown import Undescribed

FOLDER = Path(__file__).parents[2] / "docs/reference"
NOTICE = "<!-- Written by `python -m tools.reference`. Edit the texts in the code. -->"


def main() -> str | None:
    parser = argparse.ArgumentParser(prog="python -m tools.reference", description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if a page is out of date")
    arguments = parser.parse_args()
    try:
        wanted = {
            FOLDER / name: "\n\n".join([NOTICE, *blocks]) + "\n"
            for module in (commands, settings, functions, resource_types)
            for name, blocks in module.pages().items()
        }
    except Undescribed as error:
        return str(error)
    present = {path: path.read_text(encoding="utf-8") for path in FOLDER.glob("*.md")}
    stale = sorted(path for path in wanted | present if wanted.get(path) != present.get(path))
    if stale and arguments.check:
        return f"Out of date in docs/reference: {', '.join(path.name for path in stale)}. Run {parser.prog}."
    FOLDER.mkdir(exist_ok=True)
    for path in stale:
        if path in wanted:
            path.write_text(wanted[path], encoding="utf-8")
        else:
            path.unlink()
    return None


if __name__ == "__main__":
    sys.exit(main())
