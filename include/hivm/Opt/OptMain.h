// The hivm-opt command.

#pragma once

namespace hivm {

/// Registers the passes that the command offers.
void registerOptPasses();

/// Returns the exit status: 0, 1 if the verifier or a pass found errors, or 2 if the input is
/// unreadable or the usage wrong.
int optMain(int argc, char **argv);

} // namespace hivm
