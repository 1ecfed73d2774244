// The marks of a buffer whose bytes differ, exact to the bit.

#include "MarkTree.h"

#include <algorithm>
#include <cstring>

using namespace hivm::rt;

namespace {

/// Cuts a range of bits into at most two parts of a unit, and the whole units between them.
template <int64_t Unit>
void split(int64_t begin, int64_t end, auto part, auto whole) {
  int64_t first = (begin + Unit - 1) / Unit, last = end / Unit;
  if (first > last)
    return part(begin, end);
  if (begin < first * Unit)
    part(begin, first * Unit);
  if (first < last)
    whole(first, last - first);
  if (last * Unit < end)
    part(last * Unit, end);
}

void addAll(const uint8_t *entries, int64_t count, MarkTree::Tally &tally) {
  uint8_t any = tally.any, all = tally.all;
  for (int64_t i = 0; i < count; ++i)
    any |= entries[i], all &= entries[i];
  tally = {any, all};
}

} // namespace

bool MarkTree::cover(int64_t from, int64_t size, Marks marks) {
  int64_t count = (size + kLeafBytes - 1) / kLeafBytes;
  if (!blocks.reserve(count) || !bytes.reserve(count * kLeafBytes))
    return false;
  int64_t end = (marks ? count : usedBlocks) * kBlockBits;
  if (from * 8 < end)
    fill(from * 8, end, marks);
  return true;
}

void MarkTree::scan(int64_t begin, int64_t end, Tally &tally) const {
  split<kBlockBits>(
      begin, end, [&](int64_t from, int64_t to) { scanInBlock(from, to, tally); },
      [&](int64_t first, int64_t count) { addAll(blocks.data() + first, count, tally); });
}

void MarkTree::scanInBlock(int64_t begin, int64_t end, Tally &tally) const {
  if (uint8_t entry = blocks.data()[begin / kBlockBits]; !(entry & kMixed))
    return tally.add(entry);
  split<8>(
      begin, end, [&](int64_t from, int64_t to) { scanInByte(from, to, tally); },
      [&](int64_t first, int64_t count) { addAll(bytes.data() + first, count, tally); });
}

void MarkTree::scanInByte(int64_t begin, int64_t end, Tally &tally) const {
  if (uint8_t entry = bytes.data()[begin / 8]; !(entry & kMixed))
    return tally.add(entry);
  addAll(bits.at(begin / 8).data() + begin % 8, end - begin, tally);
}

void MarkTree::fill(int64_t begin, int64_t end, Marks marks) {
  if (marks)
    usedBlocks = std::max(usedBlocks, (end + kBlockBits - 1) / kBlockBits);
  split<kBlockBits>(
      begin, end, [&](int64_t from, int64_t to) { fillInBlock(from, to, marks); },
      [&](int64_t first, int64_t count) { std::memset(blocks.data() + first, marks, count); });
}

void MarkTree::fillInBlock(int64_t begin, int64_t end, Marks marks) {
  uint8_t &entry = blocks.data()[begin / kBlockBits];
  if (entry == marks)
    return;
  uint8_t *below = bytes.data() + begin / kBlockBits * kLeafBytes;
  if (!(entry & kMixed))
    std::memset(below, entry, kLeafBytes);
  split<8>(
      begin, end, [&](int64_t from, int64_t to) { fillInByte(from, to, marks); },
      [&](int64_t first, int64_t count) { std::memset(bytes.data() + first, marks, count); });
  Tally tally;
  addAll(below, kLeafBytes, tally);
  entry = tally.any | (tally.any == tally.all ? 0 : kMixed);
}

void MarkTree::fillInByte(int64_t begin, int64_t end, Marks marks) {
  uint8_t &entry = bytes.data()[begin / 8];
  if (entry == marks)
    return;
  std::array<Marks, 8> &below = bits[begin / 8];
  if (!(entry & kMixed))
    below.fill(entry);
  std::fill_n(below.begin() + begin % 8, end - begin, marks);
  Tally tally;
  addAll(below.data(), 8, tally);
  entry = tally.any | (tally.any == tally.all ? 0 : kMixed);
  if (!(entry & kMixed))
    bits.erase(begin / 8);
}
