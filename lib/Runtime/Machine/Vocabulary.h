// The sync that a fix asks for, spelled in the language of the program.

#pragma once

#include "hivm/Runtime/Site.h"

namespace hivm::rt {

/// "set_flag[V, MTE3]" or "SetFlag<HardEvent::V_MTE3>(id)". With no `id`, the user picks one.
std::string spellSet(Vocabulary words, Pipe source, Pipe destination, std::optional<int> id = {});
std::string spellWait(Vocabulary words, Pipe source, Pipe destination, std::optional<int> id = {});
std::string spellBarrier(Vocabulary words, Pipe pipe);

/// The names of the rest.
struct SyncTerms {
  /// What a site is.
  std::string_view op;
  std::string_view crossSet, crossWait, subBlockBarrier, flush;
};
const SyncTerms &termsOf(Vocabulary words);

} // namespace hivm::rt
