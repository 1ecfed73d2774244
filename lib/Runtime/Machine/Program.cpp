// Recognises the ops that the executor runs itself.

#include "Program.h"

namespace hivm::rt {

using Role = SiteInfo::Role;

static std::string_view mnemonic(const Site &site) {
  return std::string_view(site.op).substr(site.op.rfind('.') + 1);
}

static Role roleOf(const Site &site) {
  static const std::map<std::string_view, Role> roles = {
      {"mmadL1", Role::Matmul},         {"batchMmadL1", Role::Matmul},
      {"mmadmxL1", Role::Matmul},       {"fixpipe", Role::Fixpipe},
      {"debug", Role::Debug},           {"set_ctrl", Role::SetControl},
      {"set_atomic", Role::SetAtomic},  {"dcci", Role::FlushCache},
      {"sync_block_lock", Role::Lock},  {"sync_block_unlock", Role::Unlock},
      {"free_lock_var", Role::FreeLock}};
  auto found = roles.find(mnemonic(site));
  return found == roles.end() || !site.op.starts_with("hivm.") ? Role::Data : found->second;
}

static std::vector<unsigned> wordsOf(const Site &site, std::string_view name) {
  std::vector<unsigned> words;
  for (const Operand &operand : site.operands)
    if (operand.name == name)
      words.push_back(operand.firstWord);
  return words;
}

static bool hasMarker(const Site &site, std::string_view name) {
  return site.attribute<int64_t>(name) || site.attribute<int64_t>(cat("hivm.", name));
}

static bool isCase(const Site &site, std::string_view name, std::string_view lowerCase) {
  return std::ranges::equal(site.attribute<std::string>(name), lowerCase, {},
                            [](unsigned char letter) { return char(std::tolower(letter)); });
}

static void readControlBits(const Site &site, SiteInfo &info) {
  if (info.role == Role::SetControl) {
    info.controlMask = uint64_t(1) << (site.attribute<int64_t>("idx") & 63);
    info.controlBits = site.attribute<int64_t>("enable") ? info.controlMask : 0;
  } else if (info.role == Role::SetAtomic) {
    // Bits 6 to 8 are not 0 while writes to GM are atomic, and bits 9 and 10 pick the operation.
    uint64_t operation = isCase(site, "kind", "max") ? 1 : isCase(site, "kind", "min") ? 2 : 0;
    info.controlMask = 0b11111 << 6;
    info.controlBits = isCase(site, "kind", "none") ? 0 : 1 << 6 | operation << 9;
  }
}

static void readUnitFlags(const Site &site, SiteInfo &info) {
  for (const std::string &mode : site.attribute<std::vector<std::string>>("unit_flag_mode"))
    info.unitFlagModes.push_back(mode == "ENABLED_WITH_UPDATE"      ? UnitFlagMode::WithUpdate
                                 : mode == "ENABLED_WITHOUT_UPDATE" ? UnitFlagMode::WithoutUpdate
                                                                    : UnitFlagMode::Disabled);
  info.unitFlagConditionWords = wordsOf(site, "unit_flag_cond");
  info.unitFlagGroup = site.attribute<int64_t>("unit_flag_group_id");
}

static void readMatmul(const Site &site, SiteInfo &info) {
  auto operand = [&](std::string_view name) { return site.findOperand(name).value(); };
  info.matmul = {.a = operand("a"),
                 .b = operand("b"),
                 .c = operand("c"),
                 .m = operand("real_m"),
                 .k = operand("real_k"),
                 .n = operand("real_n"),
                 .transposesA = hasMarker(site, "a_transpose"),
                 .transposesB = hasMarker(site, "b_transpose"),
                 .isHF32 = hasMarker(site, "enable_HF32"),
                 .hasBias = site.phases.size() > 3 && !site.phases[2].accesses.empty()};
}

Program::Program(std::span<const Site> sites) : infos(sites.size()) {
  for (SiteId id = 0; id < sites.size(); ++id)
    if (!sites[id].op.empty())
      describe(id, sites[id]);
}

void Program::describe(SiteId id, const Site &site) {
  auto assignSlot = [&](SiteId site, unsigned &count) {
    if (infos[site].slot == SiteInfo::kNoSlot)
      infos[site].slot = count++;
    return infos[site].slot;
  };
  static const std::set<std::string_view> slowOps = {"vexp", "vln",  "vsqrt", "vrsqrt", "vtanh",
                                                     "vsin", "vcos", "verf",  "vpow"};

  SiteInfo &info = infos[id];
  for (SiteId loop : reportedLoops(site))
    info.loopSlots[info.numLoops++] = assignSlot(loop, numLoops);
  for (SiteId load : site.origin.loads)
    assignSlot(load, numLoads);

  info.role = roleOf(site);
  info.isSlow = slowOps.contains(mnemonic(site));
  info.lockIsUnordered = hasMarker(site, "sync_block_lock_unordered");
  info.lockCountsSubBlocks = hasMarker(site, "sync_block_lock_with_subblock");
  readControlBits(site, info);
  info.flushesOneLine = !site.operands.empty() && isCase(site, "mode", "single_cache_line");
  info.eventWords = wordsOf(site, "sync_related_args");
  readUnitFlags(site, info);
  // An op that could not be lowered has a site too, for the place where the run gives up.
  if (info.role == Role::Matmul && !site.phases.empty())
    readMatmul(site, info);
}

} // namespace hivm::rt
