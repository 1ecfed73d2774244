// Ops of the scalar unit: the control register, its cache, block locks, and prints.

#include "../Decoders.h"

#include <algorithm>

namespace hivm::sem {

/// An op that always does the same one thing.
static Meaning always(decltype(Action::what) what) {
  return {[what](Describer &d) { d.add(what); }, Moves()};
}

static bool isCase(const Spelling &spelling, std::string_view name, std::string_view lowerCase) {
  return std::ranges::equal(spelling.attribute<std::string>(name), lowerCase, {},
                            [](unsigned char letter) { return char(std::tolower(letter)); });
}

Decoded decodeSetControl(const Spelling &spelling) {
  uint64_t mask = uint64_t(1) << (spelling.attribute<int64_t>("idx") & 63);
  return always(
      Assignment{{Register::Control}, mask, spelling.attribute<int64_t>("enable") ? -1 : 0});
}

Decoded decodeSetAtomic(const Spelling &spelling) {
  if (isCase(spelling, "kind", "none"))
    return always(Assignment{{Register::Control}, Control::kAtomicType, 0});
  AtomicOp op = atomicNamed(spelling.attribute<std::string>("kind"));
  auto typeName = spelling.attribute<std::string>("type");
  std::optional<ElementType> type;
  for (unsigned index = 0; index < kNumElementTypes; ++index)
    if (name(ElementType(index)) == typeName)
      type = ElementType(index);
  if (op > AtomicOp::Min)
    return always(Fault{FindingKind::BadOperand, "takes only the kinds add, max and min"});
  if (type && !Control::hasAtomics(*type))
    return always(Fault{FindingKind::BadOperand, cat("cannot make writes of ", *type, " atomic")});
  return always(Assignment{{Register::Control},
                           Control::kAtomicType | Control::kAtomicOp,
                           int64_t(Control::atomic(op, type).bits)});
}

Decoded decodeCacheFlush(const Spelling &spelling) {
  // Only lines of GM can go stale, and a flush of those of UB leaves them alone.
  if (isCase(spelling, "dataCacheKind", "ub"))
    return Meaning{[](Describer &) {}, Moves()};
  if (!isCase(spelling, "mode", "single_cache_line"))
    return always(CacheFlush());
  // Without a pointer it is the line at address 0, which no kernel owns.
  if (spelling.operands.empty())
    return Meaning{[](Describer &) {}, Moves()};
  return always(CacheFlush{0});
}

static Decoded decodeLockAction(const Spelling &spelling, LockAction::Kind kind) {
  return always(LockAction{kind, spelling.hasMarker("sync_block_lock_unordered"),
                           spelling.hasMarker("sync_block_lock_with_subblock")});
}

Decoded decodeLock(const Spelling &spelling) {
  return decodeLockAction(spelling, LockAction::Take);
}

Decoded decodeUnlock(const Spelling &spelling) {
  return decodeLockAction(spelling, LockAction::Release);
}

Decoded decodeFreeLock(const Spelling &spelling) {
  return decodeLockAction(spelling, LockAction::Free);
}

Decoded decodeDebug(const Spelling &spelling) {
  auto kind = spelling.attribute<std::string>("debugtype");
  Debug debug = {spelling.operand("arg"), spelling.attribute<std::string>("prefix"),
                 kind == "assert", spelling.attribute<int64_t>("hex") != 0};
  auto describe = [argument = debug.argument,
                   isModelled = debug.asserts || kind == "print"](Describer &d) {
    // The compiler gives it no sync, so it must order itself against both sides.
    d.add(Barrier{Pipe::All});
    d.on(Pipe::S, [&](Work &work) {
      work.isModelled = isModelled;
      d.read(work, d.operand(argument));
    });
    d.add(Barrier{Pipe::All});
  };
  return Meaning{describe, debug};
}

} // namespace hivm::sem
