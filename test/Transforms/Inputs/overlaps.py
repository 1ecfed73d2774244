"""Passes if a report has two pipes busy for more of the run than they could be in turn."""

import json
import sys
from pathlib import Path

report, *pipes = sys.argv[1:]
shares = json.loads(Path(report).read_text())["stats"]["pipes"]
busy = sum(each["busy"] for each in shares if each["pipe"] in pipes)
sys.exit(None if busy > 1 else f"together they are busy for {busy:.0%} of the run")
