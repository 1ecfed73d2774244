// Finds the buffer that an offset lies in, and words a finding in terms of it.

#include "OnChip.h"

#include "Sites.h"
#include "hivm/Findings/Text.h"
#include "hivm/Runtime/Buffer.h"

#include "llvm/Support/MathExtras.h"

namespace hivm::cce {

void NamedBuffer::explain(rt::Finding &finding, const rt::FaultyBytes &bytes,
                          std::span<const rt::Site> sites) const {
  std::string range = cat(space, "[", first, ", ", end, ")");
  finding.notes.push_back(
      {name ? cat(range, " is '", name, "', declared here")
            : cat(range, " is a buffer", queue ? " of a queue" : "", ", set up here"),
       line ? locationOf(line) : sites[site].location});
  if (!queue || !bytes.pipes || !finding.fix)
    return;
  auto [from, to] = *bytes.pipes;
  std::string &fix = finding.fix->message;
  if (queue == std::pair(from, to))
    fix = "pass the tensor to EnQue after this call, and use it only once DeQue has returned it";
  else if (queue == std::pair(to, from))
    fix = "call FreeTensor only after this call, and fill only a tensor fresh from AllocTensor";
  else if (from != to)
    fix += cat(", since the queue orders only ", queue->first, " against ", queue->second);
}

void NamedBuffers::add(const NamedBuffer &buffer) {
  std::vector<Entry> &entries = bySpace[size_t(buffer.space)];
  auto bounds = [](const Entry &entry) { return std::pair(entry.buffer.first, entry.buffer.end); };
  auto at = std::ranges::lower_bound(entries, bounds({buffer}), {}, bounds);
  if (at != entries.end() && bounds(*at) == bounds({buffer})) {
    at->buffer = buffer;
    return;
  }
  size_t index = at - entries.begin();
  for (entries.insert(at, {buffer}); index < entries.size(); ++index) {
    size_t before = index ? entries[index - 1].longest : index;
    entries[index].longest =
        entries[before].buffer.end > entries[index].buffer.end ? before : index;
  }
}

const NamedBuffer *NamedBuffers::find(Space space, int64_t offset) const {
  const std::vector<Entry> &entries = bySpace[size_t(space)];
  auto after = std::ranges::upper_bound(entries, offset, {},
                                        [](const Entry &entry) { return entry.buffer.first; });
  if (after == entries.begin())
    return nullptr;
  const NamedBuffer &longest = entries[after[-1].longest].buffer;
  return offset < longest.end ? &longest : nullptr;
}

Arrays::Arrays(const cc::Kernel &kernel, uint64_t dynamicBytes) : dynamicBytes(dynamicBytes) {
  for (const cc::Array *const *array = kernel.arrays; *array; ++array)
    if ((*array)->bytes)
      offsetOf(**array);
}

int64_t Arrays::offsetOf(const cc::Array &array) {
  auto [entry, isNew] = offsets.try_emplace(array.symbol);
  if (!isNew)
    return entry->second;
  auto space = Space(array.space);
  std::optional<int64_t> &dynamicStart = dynamicStarts[array.space];
  if (!array.bytes && dynamicStart)
    return entry->second = *dynamicStart;

  auto first = int64_t(llvm::alignTo(ends[array.space], alignmentOf(space)));
  int64_t end = ends[array.space] = first + int64_t(array.bytes ? array.bytes : dynamicBytes);
  if (!array.bytes)
    dynamicStart = first;
  if (end > first)
    buffers.add({space, first, end, array.name, array.line});
  return entry->second = first;
}

} // namespace hivm::cce
