// Follows the stored bytes of a tape back to the bytes of UB that they came from.

#include "VectorFunction/Footprint.h"

#include "Tape.h"
#include "hivm/Runtime/HostProgram.h"
#include "hivm/Runtime/Kernel.h"

namespace hivm::cce::registers {

using Needs = std::array<ByteSet, 3>;

static const std::array<ByteSet, 2> &unshuffle(const Shuffling &table, const ByteSet &wanted) {
  if (wanted == table.lastWanted)
    return table.lastNeeded;
  table.lastWanted = wanted;
  table.lastNeeded = {};
  for (unsigned at = 0, lane = 0; at < kRegisterBytes; at += table.width, ++lane)
    if (unsigned from = table.from[lane]; from != Shuffling::kNowhere)
      table.lastNeeded[from / kRegisterBytes].add(from % kRegisterBytes,
                                                  wanted.at(at, table.width));
  return table.lastNeeded;
}

/// The bytes of a step's inputs on which the `wanted` bytes of its result depend, unless it goes
/// lane by lane. Of a store's result, all that it stores is wanted.
static Needs needsOf(const Tape &tape, Value value, const ByteSet &wanted) {
  const Step &step = tape.steps[value];
  unsigned width = step.width, detail = tape.results[value].detail;
  auto selected = [&] { return tape.selections[detail]; };
  auto ofMask = [&](const ByteSet &bytes, unsigned index = 0) {
    return bytes.wholeLanes(width) & ByteSet::inEachLane(width, uint64_t(1) << index);
  };
  ByteSet lanes = wanted.wholeLanes(width);
  switch (step.kind) {
  case Step::Blend:
    return {ofMask(wanted, step.option), wanted & selected(), wanted & ~selected()};
  case Step::Choose:
    return {ofMask(wanted), wanted, wanted};
  case Step::Shuffle: {
    const auto &[first, second] = unshuffle(*step.shuffling, wanted);
    return {ByteSet(), first, second};
  }
  case Step::Permute:
    return {ByteSet(), unshuffle(tape.shufflings[detail], wanted)[0], lanes};
  case Step::Squeeze:
    return {ofMask(ByteSet::all()), unshuffle(tape.shufflings[detail], wanted)[0]};
  case Step::Convert: {
    const Conversion &cast = step.conversion;
    ByteSet read = ByteSet::inEachLane(width, ByteSet::ones(cast.fromBytes()) << cast.fromAt);
    ByteSet written = ByteSet::inEachLane(width, ByteSet::ones(cast.toBytes()) << cast.toAt);
    return {ByteSet(), (wanted & written).wholeLanes(width) & read, wanted & ~written};
  }
  case Step::Reduce: {
    ByteSet groups;
    for (unsigned first = 0, at = 0; first < kRegisterBytes;
         first += step.word, at += step.resultWidth())
      if (wanted.at(at, step.resultWidth()) || step.word == kRegisterBytes)
        groups |= ByteSet::range(first, step.word);
    return {ofMask(groups), groups & selected()};
  }
  case Step::CountBefore:
  case Step::CountEqual:
  case Step::CountUpTo:
    return {ofMask(ByteSet::all()), selected()};
  case Step::BitsToMask: {
    ByteSet bytes;
    for (unsigned at = 0; at < kRegisterBytes; ++at)
      bytes.add((step.word + at * step.option / width) / 8, wanted.at(at));
    return {ByteSet(), bytes};
  }
  case Step::MaskToBits: {
    ByteSet mask;
    for (unsigned at = 0; at < kRegisterBytes; at += width)
      mask.add(at, wanted.at(at / width / 8));
    return {mask};
  }
  case Step::Store:
    return {ofMask(ByteSet::range(0, tape.accesses[step.access].bytes)), wanted};
  case Step::Append:
    return {ByteSet(), wanted};
  case Step::Gather:
  case Step::Scatter: {
    unsigned indexWidth = tape.accesses[step.access].indexWidth;
    ByteSet indices, moved = lanes & selected();
    for (unsigned at = 0; at < kRegisterBytes; at += width)
      indices.add(at / width * indexWidth, moved.at(at, indexWidth));
    ByteSet asked = step.kind == Step::Gather ? lanes : ByteSet::all();
    return {width == kBlockBytes ? asked : ofMask(asked), wanted, indices};
  }
  default:
    return {};
  }
}

static void findNeeds(Tape &tape) {
  tape.needed.assign(tape.steps.size(), {});
  tape.firstStores.assign(tape.steps.size(), UINT32_MAX);
  for (const Piece &piece : tape.pieces) {
    const Access &access = tape.accesses[piece.access];
    if (const Stream &stream = tape.streams[access.stream]; stream.stores || stream.isScalar)
      tape.needed[access.step] |= ByteSet::range(piece.at, piece.bytes);
  }
  for (auto value = Value(tape.steps.size() - 1); value > kUnwritten; --value) {
    const Step &step = tape.steps[value];
    // A mask that selects nothing was still needed, and so was one that is only counted.
    if (step.stores())
      tape.firstStores[value] = value;
    else if (step.kind == Step::Fill || step.kind == Step::Load ||
             !(tape.needed[value] || (step.kind == Step::Squeeze && step.option)))
      continue;
    auto need = [&](Value in, const ByteSet &bytes) {
      if (in <= kUnwritten)
        return;
      tape.needed[in] |= bytes;
      tape.firstStores[in] = std::min(tape.firstStores[in], tape.firstStores[value]);
    };
    if (step.kind == Step::Map || step.kind == Step::Compare) {
      ByteSet lanes = tape.needed[value].wholeLanes(step.width);
      for (Value in : step.in)
        need(in, lanes);
      continue;
    }
    Needs needs = needsOf(tape, value, tape.needed[value]);
    for (size_t index = 0; index < needs.size(); ++index)
      need(step.in[index], needs[index]);
  }
}

static void dropUnneededBytes(Tape &tape) {
  std::vector<Piece> kept;
  kept.reserve(tape.pieces.size());
  for (const Piece &piece : tape.pieces) {
    ByteSet needed = tape.needed[tape.accesses[piece.access].step];
    (needed & ByteSet::range(piece.at, piece.bytes)).forEachRun([&](uint16_t at, uint16_t bytes) {
      kept.push_back({piece.access, at, bytes, piece.address + at - piece.at, piece.hadGarbage});
    });
  }
  tape.pieces.swap(kept);
}

void declareFootprint(Tape &tape, rt::Instruction &instruction) {
  findNeeds(tape);
  dropUnneededBytes(tape);

  // Each stream is kept apart, so that a finding has the line of its own load or store.
  rt::vf::FootprintRecorder recorder(tape.streams.size());
  std::vector<bool> withGarbage(tape.streams.size());
  for (const Piece &piece : tape.pieces) {
    uint32_t index = tape.accesses[piece.access].stream;
    Stream &stream = tape.streams[index];
    stream.goesBack |= piece.address < stream.high;
    stream.low = std::min(stream.low, piece.address);
    stream.high = std::max(stream.high, piece.address + piece.bytes);
    if (piece.hadGarbage)
      withGarbage[index] = true;
    recorder.add(index, {stream.stores ? AccessKind::Write : AccessKind::Read,
                         0,
                         index,
                         {8 * piece.address, 8 * int64_t(piece.bytes)}});
  }

  rt::Buffer *ub = instruction.resolve(rt::Handle(Space::UB));
  for (const rt::vf::ArgumentBits &region : recorder.finish()) {
    const Stream &stream = tape.streams[region.handle];
    bool garbage = withGarbage[region.handle];
    rt::View view = region.box.view(ub);
    view.offset = std::exchange(view.base, stream.base) - stream.base;
    view.allocatedBytes = stream.allocatedBytes;
    rt::moveInstructionTo(stream.site);
    rt::Marks marks = instruction.scalarMarks | (garbage ? rt::kUninitialized : 0);
    if (instruction.touch(view, region.kind, stream.stores ? marks : 0) && garbage &&
        !stream.stores && ub->marksOf(view) & rt::kUninitialized)
      instruction.readsGarbage(view);
  }
}

} // namespace hivm::cce::registers
