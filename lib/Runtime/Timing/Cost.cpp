// The model of an instruction's time.

#include "Cost.h"

namespace hivm::rt {

Cost costOf(const Timing &timing, double gmRate, Pipe pipe, const sem::Effort &effort,
            const Traffic &traffic) {
  auto amount = double(effort.amount.raw());
  switch (effort.kind) {
  case sem::Effort::IntoL0A:
    return {amount / timing.l0aRate, timing.onChipLatency};
  case sem::Effort::IntoL0B:
    return {amount / timing.l0bRate, timing.onChipLatency};
  case sem::Effort::IntoBias:
    return {amount / timing.biasRate, timing.onChipLatency};
  case sem::Effort::Products8Bit:
    return {amount / timing.cubeK8Bit, timing.cubeLatency};
  case sem::Effort::Products16Bit:
    return {amount / timing.cubeK16Bit, timing.cubeLatency};
  case sem::Effort::ProductsHF32:
    return {amount / timing.cubeKHF32, timing.cubeLatency};
  case sem::Effort::ProductsF32:
    return {amount / timing.cubeKF32, timing.cubeLatency};
  case sem::Effort::SlowElements:
    return {amount / timing.slowVectorElements, timing.vectorLatency};
  case sem::Effort::Bytes:
    break;
  }
  if (pipe == Pipe::S)
    return {timing.scalarLatency, 0};
  if (traffic.gmBytes > 0)
    return {traffic.gmBytes / gmRate, timing.gmLatency};
  if (pipe != Pipe::V)
    return {std::max(traffic.readBytes, traffic.writtenBytes) / timing.onChipRate,
            timing.onChipLatency};
  // Operands are read side by side, so the largest sets the pace.
  double eachRead = traffic.readBytes / (std::max(2u, traffic.accesses) - 1);
  return {std::max(traffic.writtenBytes, eachRead) / timing.vectorRate, timing.vectorLatency};
}

} // namespace hivm::rt
