"""Interprets a kernel's source and each stage of its compile, to find where they part."""
