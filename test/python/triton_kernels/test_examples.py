"""The examples are clean, and the hand-off needs both of its calls."""

import runpy
from pathlib import Path

import pytest

import hivm

EXAMPLES = Path(__file__).parents[3] / "examples" / "triton"


@pytest.mark.parametrize("example", sorted(EXAMPLES.glob("*.py")), ids=lambda path: path.stem)
def test_example(example, capsys):
    runpy.run_path(str(example))["main"]()
    assert "clean and matches NumPy" in capsys.readouterr().out


def hand_off_without(call, folder):
    lines = (EXAMPLES / "cube_to_vector.py").read_text().splitlines()
    lines = ["" if f"tl.{call}(" in line else line for line in lines]
    path = folder / "broken.py"
    path.write_text("\n".join(lines))
    return runpy.run_path(str(path))["main"], lambda location: lines[location.line - 1]


def test_hand_off_without_its_set(tmp_path):
    main, source = hand_off_without("sync_block_set", tmp_path)
    with pytest.raises(hivm.SyncError, match="`sync_block` calls do not pair up") as caught:
        main()
    finding = caught.value.report.findings[0]
    assert (finding.kind, caught.value.fault) == ("deadlock", "kernel")
    assert finding.location.file == str(tmp_path / "broken.py")
    assert "sync_block_wait" in source(finding.location)


def test_hand_off_without_its_wait(tmp_path):
    main, source = hand_off_without("sync_block_wait", tmp_path)
    with pytest.raises(hivm.SyncError, match="cube and the vector side") as caught:
        main()
    race = caught.value.report.findings[0]
    assert (race.kind, race.buffer, caught.value.fault) == ("race", "product", "kernel")
    assert all("product + own" in source(location) for location in race.locations[:2])
