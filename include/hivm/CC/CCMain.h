// The command `hivm-cc`.

#pragma once

namespace hivm {

/// Takes bisheng's command line, and returns the exit status.
int ccMain(int argc, const char **argv);

} // namespace hivm
