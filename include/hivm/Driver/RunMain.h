// The `hivm-run` command.

#pragma once

namespace hivm {

/// Returns 0 if the kernel is clean, 1 on errors, 2 on unreadable input or wrong usage, and 3 if
/// the run was incomplete.
int runMain(int argc, char **argv);

} // namespace hivm
