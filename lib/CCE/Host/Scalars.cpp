// The loads and stores of a kernel's own code, which run on the scalar unit or in a thread.

#include "Device.h"
#include "Registers/Recorder.h"
#include "Run.h"
#include "hivm/Findings/Text.h"

#include <bit>
#include <cstring>

using namespace hivm;
using namespace hivm::cce;

/// Null unless the bytes are the core's own, or constants that it only reads.
static void *findUnshared(uint64_t space, uint64_t address, uint64_t bytes, bool writes) {
  auto *pointer = reinterpret_cast<void *>(address);
  if (space)
    return nullptr;
  if (address - __hivm_core.stack < __hivm_core.stackBytes)
    return pointer;
  using enum Allocation::Kind;
  const Allocation *found = Run::current().process.memory.find(address);
  if (!found || found->isDevice() || found->kind == Variable)
    return nullptr;
  if (writes && found->kind != PerCore)
    report(FindingKind::BadOperand, "a scalar store writes a constant");
  else if (bytes > uint64_t(found->bytes - found->offsetOf(address)))
    report(FindingKind::OutOfBounds, cat("a scalar access leaves ", found->name));
  else
    return pointer;
  rt::stopRun();
}

/// Reads or writes `word`, of which `bytes` count.
static void access(uint64_t space, uint64_t address, unsigned bytes, bool writes, int64_t &word) {
  if (ThreadCall *call = Run::current().threadCall)
    return call->access(space, address, bytes,
                        writes ? rt::ThreadAccess::Write : rt::ThreadAccess::Read, &word);
  if (space >= kNumSpaces)
    giveUp("this access is to an address space that the chip does not have");
  if (registers::Recorder *recorder = Run::current().core->recorder;
      recorder && Space(space) == Space::UB)
    return recorder->accessScalar(address, bytes, writes, word);
  Address at = locate(space ? Space(space) : Space::GM, address);
  static char key;
  rt::SiteId id = reach(&key, bytes * 4 + writes * 2 + !space, [&](rt::Site &site) {
    constexpr ElementType types[] = {ElementType::I8, ElementType::I16, ElementType::I32,
                                     ElementType::I64};
    site.op = writes ? "a scalar store" : "a scalar load";
    addView(site, "memref", types[std::countr_zero(bytes)], 0);
  });
  rt::Site &reached = site(id);
  reached.words.back() = at.allocatedBytes;
  // The documents leave GlobalTensor::SetValue out of the calls that bisheng orders.
  if (writes && !space && reached.isAutoSynced && reached.call == "SetValue")
    reached.isAutoSynced = false;
  int64_t base = at.base + at.offset % bytes, index = at.offset / bytes;
  if (writes)
    hivm_rt_store(id, at.handle, base, index, word);
  else
    word = hivm_rt_load(id, at.handle, base, index);
}

/// Splits `bytes` into the widest pieces that the scalar unit has.
static void forEachPiece(uint64_t bytes, auto visit) {
  for (uint64_t done = 0, piece = 0; done < bytes; done += piece)
    visit(done, unsigned(piece = std::bit_floor(std::min<uint64_t>(bytes - done, 8))));
}

void __hivm_move(uint64_t toSpace, uint64_t to, uint64_t fromSpace, uint64_t from, uint64_t bytes) {
  if (!bytes)
    return;
  bool isVolatile = toSpace & cc::kVolatile;
  toSpace &= ~cc::kVolatile;
  auto *source = static_cast<char *>(findUnshared(fromSpace, from, bytes, false));
  auto *destination = static_cast<char *>(findUnshared(toSpace, to, bytes, true));
  if (source && destination) {
    std::memmove(destination, source, bytes);
    return;
  }
  if (ThreadCall *call = Run::current().threadCall; call && (source || destination)) {
    using enum rt::ThreadAccess;
    if (source)
      return call->access(toSpace, to, bytes, isVolatile ? VolatileWrite : Write, source);
    if (!isVolatile)
      return call->access(fromSpace, from, bytes, Read, destination);
    const cc::Line *line = __hivm_core.position->line;
    bool polls = line && line->flags & cc::Line::Polls;
    return call->access(fromSpace, from, bytes, polls ? Poll : VolatileRead, destination);
  }
  bool goesBackwards = toSpace == fromSpace && to - from < bytes;
  forEachPiece(bytes, [&](uint64_t done, unsigned piece) {
    uint64_t offset = goesBackwards ? bytes - done - piece : done;
    int64_t word = 0;
    if (source)
      std::memcpy(&word, source + offset, piece);
    else
      access(fromSpace, from + offset, piece, false, word);
    if (destination)
      std::memcpy(destination + offset, &word, piece);
    else
      access(toSpace, to + offset, piece, true, word);
  });
}

void __hivm_fill(uint64_t space, uint64_t to, uint64_t byte, uint64_t bytes) {
  if (void *own = bytes ? findUnshared(space, to, bytes, true) : nullptr) {
    std::memset(own, int(byte), bytes);
    return;
  }
  auto word = int64_t((byte & 0xff) * 0x0101010101010101);
  forEachPiece(bytes,
               [&](uint64_t done, unsigned piece) { access(space, to + done, piece, true, word); });
}

void __hivm_escape(uint64_t space, uint64_t pointer, const char *user) {
  const Allocation *found = space ? nullptr : Run::current().process.memory.find(pointer);
  if (!space && (!found || (!found->isDevice() && found->kind != Allocation::Kind::Variable)))
    return;
  report(FindingKind::Incomplete,
         cat(user, " is given a pointer to the device's memory, and its accesses cannot be seen"));
  // An offset on chip is no address on the host.
  if (space)
    rt::stopRun();
}
