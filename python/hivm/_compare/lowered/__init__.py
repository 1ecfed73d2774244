"""The meaning of every stage of a compile, from the `.ttadapter` on, with ops in program order."""

from hivm._compare.lowered import cube, instructions, structured, vector, views
from hivm._compare.lowered.cores import interpret

# Each of these modules adds its ops to the table of meanings.
__all__ = ["cube", "instructions", "interpret", "structured", "vector", "views"]
