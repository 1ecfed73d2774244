"""Runs a command on a terminal, and copies what it shows."""

import pty
import sys

pty.spawn(sys.argv[1:])
