// The races inside a register function. Its loads and stores run out of order, unless a memory
// barrier lies between them, they go through the same register, or the one computes the other.

#include "Tape.h"
#include "hivm/Findings/Text.h"
#include "hivm/Runtime/HostProgram.h"
#include "hivm/Runtime/Kernel.h"
#include "hivm/cce/registers.h"

#include <queue>

namespace hivm::cce::registers {

namespace {

/// The queues that a barrier orders.
enum Queue : uint8_t { VectorStores, VectorLoads, ScalarStores, ScalarLoads, kNumQueues };

class BarrierCheck {
public:
  BarrierCheck(const Tape &tape, rt::Instruction &instruction, int64_t low, int64_t high)
      : tape(tape), instruction(instruction), low(low), high(high),
        blocks((high - low) / kBlockBytes + 1), fences(tape.accesses.size()) {}

  void run();

private:
  /// Bytes of a block that an access has touched, and that no store has replaced since.
  struct Entry {
    uint32_t access, bytes, next;
  };
  /// The first entries of its two lists.
  struct Block {
    uint32_t loads = 0, stores = 0;
  };

  const Stream &streamOf(uint32_t access) const {
    return tape.streams[tape.accesses[access].stream];
  }
  Queue queueOf(uint32_t access) const {
    return Queue(2 * streamOf(access).isScalar + !streamOf(access).stores);
  }
  void passBarrier(Value step, MEM_TYPE type);
  void touch(const Piece &piece);
  void judge(uint32_t *list, const Piece &piece, uint32_t bytes);
  bool isOrdered(uint32_t earlier, uint32_t later) const;
  bool waitsFor(const Access &store, const Access &earlier, Value doneBy) const;
  void report(uint32_t earlier, const Piece &piece);

  const Tape &tape;
  rt::Instruction &instruction;
  int64_t low, high;
  std::vector<Block> blocks;
  std::vector<Entry> entries = {{}};
  /// The last barrier from each queue to each other, be it through a third.
  Value barriers[kNumQueues][kNumQueues] = {};
  /// The same, as it was at the last access of the second queue.
  Value awaited[kNumQueues][kNumQueues] = {};
  /// For each load: the last barrier that made it wait for vector stores.
  std::vector<Value> fences;
  std::pair<uint32_t, uint32_t> lastJudged = {};
};

} // namespace

// The types come in fours, for vector and scalar accesses on either side: all of them, stores
// before loads, loads before stores, and stores before stores.
void BarrierCheck::passBarrier(Value step, MEM_TYPE type) {
  unsigned from = type >= SV_ALL ? ScalarStores : VectorStores;
  unsigned to = type / 4 % 2 ? ScalarStores : VectorStores, which = type % 4;
  auto order = [&](unsigned earlier, unsigned later) {
    // What waits for an access also waits for all that this has waited for.
    for (unsigned queue = 0; queue < kNumQueues; ++queue)
      barriers[queue][later] = std::max(barriers[queue][later], awaited[queue][earlier]);
    barriers[earlier][later] = step;
  };
  if (which == 0 || which == 1)
    order(from, to + 1);
  if (which == 0 || which == 2)
    order(from + 1, to);
  if (which == 0 || which == 3)
    order(from, to);
}

/// Whether a store's data comes from a load that cannot overtake `earlier`, which is over once the
/// store `doneBy` is.
bool BarrierCheck::waitsFor(const Access &store, const Access &earlier, Value doneBy) const {
  std::priority_queue<Value> pending;
  pending.push(store.step);
  for (Value last = 0; !pending.empty() && pending.top() >= earlier.step;) {
    Value value = pending.top();
    pending.pop();
    if (std::exchange(last, value) == value)
      continue;
    const Step &step = tape.steps[value];
    if (step.loads() &&
        (tape.accesses[step.access].variable == earlier.variable || fences[step.access] > doneBy))
      return true;
    for (Value in : step.in)
      pending.push(in);
  }
  return false;
}

bool BarrierCheck::isOrdered(uint32_t earlier, uint32_t later) const {
  const Access &first = tape.accesses[earlier], &second = tape.accesses[later];
  Queue from = queueOf(earlier), to = queueOf(later);
  // What follows a scalar load may depend on it in ways that we do not see.
  if (barriers[from][to] > first.step || from == ScalarLoads ||
      (from == ScalarStores && to >= ScalarStores))
    return true;
  if (from == ScalarStores)
    return false;
  // The vendor's own functions reuse their scratch rows, and have no barrier after a load anywhere.
  if (from == VectorLoads && tape.isVendors)
    return true;
  // A load is over once a store of its data is.
  Value doneBy = tape.firstStores[first.step];
  return first.variable == second.variable || barriers[VectorStores][to] > doneBy ||
         (to == VectorStores && waitsFor(second, first, doneBy));
}

static std::string spellBarrier(rt::Vocabulary vocabulary, Queue from, Queue to) {
  if (vocabulary == rt::Vocabulary::AscendC) {
    constexpr std::string_view kNames[] = {"VEC_STORE", "VEC_LOAD", "SCALAR_STORE", "SCALAR_LOAD"};
    return cat("LocalMemBar<MemType::", kNames[from], ", MemType::", kNames[to], ">()");
  }
  constexpr std::string_view kNames[] = {"VST", "VLD", "ST", "LD"};
  return cat(vocabulary == rt::Vocabulary::CApi ? "asc_" : "", "mem_bar(", kNames[from], "_",
             kNames[to], ")");
}

void BarrierCheck::report(uint32_t earlier, const Piece &piece) {
  const Stream &first = streamOf(earlier), &second = streamOf(piece.access);
  rt::moveInstructionTo(first.site);
  const rt::Site &firstSite = *instruction.site;
  rt::moveInstructionTo(second.site);
  rt::Vocabulary vocabulary = std::max(firstSite.vocabulary, instruction.site->vocabulary);
  rt::Buffer *ub = instruction.resolve(rt::Handle(Space::UB));
  rt::reportInnerRace(first.site, {ub, piece.address, 0, ElementType::U8, 1, {piece.bytes}, {1}},
                      cat(instruction.site->name(), second.stores ? " overwrites " : " reads ",
                          ub->name(), "[", piece.address, ", ", piece.address + piece.bytes,
                          ") while an earlier ", first.stores ? "store" : "load",
                          " of this register function may still ", first.stores ? "write" : "read",
                          " it"),
                      cat(first.stores ? "written" : "read", " here by ", firstSite.name(),
                          first.isScalar || second.isScalar ? "" : ", through another register"),
                      cat("add ", spellBarrier(vocabulary, queueOf(earlier), queueOf(piece.access)),
                          " before this call"));
}

/// Whatever comes after a store has to be ordered only against it, so a store takes the bytes over.
void BarrierCheck::judge(uint32_t *list, const Piece &piece, uint32_t bytes) {
  while (*list) {
    Entry &entry = entries[*list];
    if (entry.bytes & bytes) {
      std::pair pair(entry.access, piece.access);
      if (std::exchange(lastJudged, pair) != pair && entry.access != piece.access &&
          !isOrdered(entry.access, piece.access))
        report(entry.access, piece);
      if (streamOf(piece.access).stores)
        entry.bytes &= ~bytes;
    }
    if (entry.bytes)
      list = &entry.next;
    else
      *list = entry.next;
  }
}

void BarrierCheck::touch(const Piece &piece) {
  bool stores = streamOf(piece.access).stores;
  int64_t first = std::max(piece.address, low) - low;
  for (int64_t end = std::min(piece.address + piece.bytes, high) - low; first < end;) {
    int64_t count = std::min(end - first, kBlockBytes - first % kBlockBytes);
    auto bytes = uint32_t(ByteSet::ones(count) << first % kBlockBytes);
    Block &block = blocks[first / kBlockBytes];
    judge(&block.stores, piece, bytes);
    if (stores)
      judge(&block.loads, piece, bytes);
    uint32_t &list = stores ? block.stores : block.loads;
    entries.push_back({piece.access, bytes, list});
    list = entries.size() - 1;
    first += count;
  }
}

void BarrierCheck::run() {
  auto piece = tape.pieces.begin();
  for (Value value = 0; value < tape.steps.size(); ++value) {
    const Step &step = tape.steps[value];
    if (step.kind == Step::Barrier)
      passBarrier(value, MEM_TYPE(step.option));
    if (!step.loads() && !step.stores())
      continue;
    fences[step.access] = barriers[VectorStores][VectorLoads];
    Queue own = queueOf(step.access);
    for (unsigned queue = 0; queue < kNumQueues; ++queue)
      awaited[queue][own] = barriers[queue][own];
    for (; piece != tape.pieces.end() && piece->access == step.access; ++piece)
      touch(*piece);
  }
}

void checkBarriers(const Tape &tape, rt::Instruction &instruction) {
  // Only bytes that are stored and touched once more can race. Most functions have none.
  int64_t low = INT64_MAX, high = 0;
  for (const Stream &store : tape.streams) {
    auto meets = [&](const Stream &other) {
      return &other == &store ? store.goesBack : other.low < store.high && store.low < other.high;
    };
    if (store.stores && std::ranges::any_of(tape.streams, meets)) {
      low = std::min(low, std::max<int64_t>(store.low, 0));
      high = std::max(high, std::min(store.high, instruction.target->capacity(Space::UB)));
    }
  }
  if (low < high)
    BarrierCheck(tape, instruction, low, high).run();
}

} // namespace hivm::cce::registers
