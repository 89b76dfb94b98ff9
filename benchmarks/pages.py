"""Run the commands on pages of docs/benchmarks/, and put their output in place of the old."""

from __future__ import annotations

import pathlib
import re
import shlex
import subprocess
import sys

from common import arguments

HERE = pathlib.Path(__file__).parent
BLOCK = re.compile(r"(```sh\npython ([^`]*)```\n\n<!-- output -->\n).*?(<!-- end -->)", re.S)


def regenerate(page: pathlib.Path, data: pathlib.Path | None) -> None:
    def run(block: re.Match[str]) -> str:
        words = shlex.split(block[2].replace("\\\n", " "))
        if data is None and "$DATA" in block[2]:
            print(f"skipped, as it needs --data: {shlex.join(words)}", file=sys.stderr)
            return block[0]
        words = [word.replace("$DATA", str(data)) for word in words]
        print(shlex.join(words), file=sys.stderr)
        output = subprocess.check_output([sys.executable, *words], cwd=HERE, text=True)
        return f"{block[1]}{output}\n{block[3]}"

    # Each table is written at once, so that a failure loses only its own.
    for block in BLOCK.finditer(page.read_text(encoding="utf-8")):
        fresh = run(block)
        page.write_text(page.read_text(encoding="utf-8").replace(block[0], fresh), encoding="utf-8")


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("pages", nargs="+", type=pathlib.Path)
    parser.add_argument("--data", type=pathlib.Path, help="the folder that $DATA stands for")
    options = parser.parse_args()
    for page in options.pages:
        regenerate(page, options.data and options.data.resolve())


if __name__ == "__main__":
    main()
