// Says what a verdict assumes of vector functions whose bodies the input lacks.

#pragma once

#include "hivm/Runtime/Report.h"

namespace hivm {

/// One warning for the whole program, if it calls any.
std::optional<rt::Finding> findMissingBodies(std::span<const rt::Site> sites);

/// Adds a note to each race that such a call takes part in.
void qualifyRaces(rt::Report &report, std::span<const rt::Site> sites);

} // namespace hivm
