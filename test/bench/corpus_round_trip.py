"""Prints every `.mlir` file of a corpus, and gives the result to us and to the vendor's parser.

Files in a folder called `public` come from other versions of the vendor's compiler. Its parser is
asked about them only if it takes the original.
"""

import argparse
import importlib.util
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

HIVM_OPT = Path(__file__).parents[2] / "build/bin/hivm-opt"
GENERIC = "--mlir-print-op-generic"
MARKER = "// -----\n"
# Stands for the output of a tool that refused its input, and is refused in turn.
REFUSED = "refused.op()\n"


def print_all(tool: Path, texts: list[str], *flags: str) -> list[str]:
    """One process serves all the texts, because starting one costs more than parsing."""
    command = [tool, "--split-input-file", *flags]
    done = subprocess.run(command, input=MARKER.join(texts), capture_output=True, text=True)
    printed = done.stdout.split(MARKER)
    if len(printed) != len(texts):
        sys.exit(f"{tool.name} stopped early:\n{done.stderr[-2000:]}")
    return [text.strip() + "\n" if text.strip() else REFUSED for text in printed]


def through_bytecode(text: str) -> str:
    data = text.encode()
    for flags in ["--emit-bytecode"], []:
        data = subprocess.run([HIVM_OPT, *flags], input=data, capture_output=True).stdout
    return data.decode().strip() + "\n"


def agree(left: list[str], right: list[str]) -> list[bool]:
    return [a == b != REFUSED for a, b in zip(left, right, strict=True)]


def checks(files: list[Path], vendor: Path) -> Iterator[tuple[str, Path, bool]]:
    # The vendor's tools would split a file at a banner too.
    originals = [file.read_text().replace("// -----//", "//") for file in files]
    first = print_all(HIVM_OPT, originals)
    generic = print_all(HIVM_OPT, originals, GENERIC)
    ours = {
        "a second print equals the first": agree(print_all(HIVM_OPT, first), first),
        "so does one from generic form": agree(print_all(HIVM_OPT, generic), first),
        "so does one from bytecode": agree(list(map(through_bytecode, originals)), first),
    }
    theirs = print_all(vendor, first)
    from_their_generic = print_all(HIVM_OPT, print_all(vendor, first, GENERIC))
    vendors = {
        "the vendor parses our print": [text != REFUSED for text in theirs],
        "and reads the same from our generic form": agree(print_all(vendor, generic), theirs),
        "and from our print of its generic form": agree(
            print_all(vendor, from_their_generic), theirs
        ),
    }
    for index, file in enumerate(files):
        foreign = file.parent.name == "public" and print_all(vendor, [originals[index]]) == [
            REFUSED
        ]
        for check, results in (ours if foreign else ours | vendors).items():
            yield check, file, results[index]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", type=Path)
    parser.add_argument("--every", type=int, default=1, help="take every n-th file only")
    options = parser.parse_args()
    package = importlib.util.find_spec("ascendnpuir")
    if not options.corpus or not package or not package.origin:
        print("skipped: it needs --corpus and the package ascendnpu-ir")
        return

    by_tool: dict[str, list[Path]] = {}
    for file in sorted(options.corpus.rglob("*.mlir"))[:: options.every]:
        is_3510 = re.search(r'#hacc\.target<"Ascend(910_95|950)', file.read_text())
        by_tool.setdefault("bishengir-opt-a5" if is_3510 else "bishengir-opt", []).append(file)

    tried, passed = Counter[str](), Counter[str]()
    for tool, files in by_tool.items():
        for check, file, holds in checks(files, Path(package.origin).parent / "bin" / tool):
            tried[check] += 1
            passed[check] += holds
            if not holds:
                print(f"{file}: failed: {check}")
    print("| Check | Files | Passed |\n|---|---|---|")
    for check, count in tried.items():
        print(f"| {check} | {count} | {passed[check]} |")
    sys.exit(not tried or passed != tried)


if __name__ == "__main__":
    main()
