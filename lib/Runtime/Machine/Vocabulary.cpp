// One spelling for each vocabulary.

#include "Vocabulary.h"

#include "hivm/Findings/Text.h"

namespace hivm::rt {

static std::string spellFlag(Vocabulary words, bool sets, Pipe source, Pipe destination,
                             std::optional<int> id) {
  std::string_view builtin = sets ? "set_flag" : "wait_flag";
  if (words == Vocabulary::IR)
    return cat(builtin, "[", source, ", ", destination, id ? cat(", ", *id % kNumEventIds) : "",
               "]");
  std::string event = id ? cat("EVENT_ID", *id) : "id";
  if (words == Vocabulary::AscendC)
    return cat(sets ? "SetFlag" : "WaitFlag", "<HardEvent::", source, "_", destination, ">(", event,
               ")");
  std::string_view function = sets ? "asc_sync_notify" : "asc_sync_wait";
  return cat(words == Vocabulary::CApi ? function : builtin, "(PIPE_", source, ", PIPE_",
             destination, ", ", event, ")");
}

std::string spellSet(Vocabulary words, Pipe source, Pipe destination, std::optional<int> id) {
  return spellFlag(words, true, source, destination, id);
}

std::string spellWait(Vocabulary words, Pipe source, Pipe destination, std::optional<int> id) {
  return spellFlag(words, false, source, destination, id);
}

std::string spellBarrier(Vocabulary words, Pipe pipe) {
  if (words == Vocabulary::IR)
    return cat("pipe_barrier[", pipe, "]");
  if (words == Vocabulary::AscendC)
    return cat("PipeBarrier<PIPE_", pipe, ">()");
  return cat(words == Vocabulary::CApi ? "asc_sync_pipe" : "pipe_barrier", "(PIPE_", pipe, ")");
}

const SyncTerms &termsOf(Vocabulary words) {
  static constexpr SyncTerms kTerms[] = {
      {"op", "sync_block_set", "sync_block_wait", "sync_block[ALL_SUB_VECTOR]", "dcci"},
      {"call", "ffts_cross_core_sync", "wait_flag_dev", "a cross-core flag of mode 1", "dcci"},
      {"call", "asc_sync_block_arrive", "asc_sync_block_wait",
       "asc_sync_subblock_arrive and asc_sync_subblock_wait", "asc_dcci_single"},
      {"call", "CrossCoreSetFlag", "CrossCoreWaitFlag",
       "CrossCoreSetFlag<1, pipe> and CrossCoreWaitFlag", "DataCacheCleanAndInvalid"}};
  return kTerms[size_t(words)];
}

} // namespace hivm::rt
