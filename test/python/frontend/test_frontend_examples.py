"""The examples are clean, and need the sync that they have."""

import runpy
from pathlib import Path

import pytest

import hivm

EXAMPLES = Path(__file__).parents[3] / "examples" / "python"


@pytest.mark.parametrize("example", sorted(EXAMPLES.glob("*.py")), ids=lambda path: path.stem)
def test_example(example, capsys):
    runpy.run_path(str(example))["main"]()
    assert "clean and matches NumPy" in capsys.readouterr().out


def calls(name, *functions):
    lines = (EXAMPLES / name).read_text().splitlines()
    return [
        pytest.param(name, number, id=f"{name}:{number + 1}")
        for number, line in enumerate(lines)
        if any(f"al.{function}(" in line for function in functions)
    ]


@pytest.mark.parametrize(
    ("name", "number"),
    [
        *calls("attention.py", "sync_block_set", "sync_block_wait"),
        *calls("matmul_leaky_relu.py", "sync_block_set", "sync_block_wait", "sync_block_all"),
        *calls("sums.py", "sync_block_all"),
        *calls("add.py", "set_flag", "wait_flag"),
        *calls("softmax.py", "set_flag", "wait_flag"),
    ],
)
def test_without_one_call(name, number, tmp_path):
    lines = (EXAMPLES / name).read_text().splitlines()
    lines[number] = lines[number].partition("al.")[0] + "pass"
    path = tmp_path / name
    path.write_text("\n".join(lines))
    with pytest.raises(hivm.SyncError) as caught:
        runpy.run_path(str(path))["main"]()
    finding = caught.value.report.findings[0]
    assert finding.kind in ("race", "deadlock", "double-set", "flag-leak")
    assert finding.location.file == str(path)
    assert lines[finding.location.line - 1].strip() in str(caught.value)
