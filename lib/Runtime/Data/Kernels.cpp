// Picks the kernel of each site.

#include "Kernels.h"

#include "../VectorFunction/CallKernel.h"
#include "Bodies.h"

using namespace hivm;
using namespace hivm::rt;

namespace {

struct Family {
  std::string_view op;
  Body (*make)(const Site &);
  std::string_view description;
};

Body makeCustom(const Site &site) {
  auto name = site.attribute<std::string>("name");
  return name == "__builtin_gather_load"       ? makeAxisGather(site)
         : name == "__builtin_index_select"    ? makeIndexSelect(site)
         : name == "__builtin_indirect_atomic" ? makeIndirectAtomic(site)
         : name == "__builtin_histogram"       ? makeHistogram(site)
                                               : nullptr;
}

constexpr std::string_view kDialect = "hivm.hir.";
constexpr Family kElementwise = {"", makeElementwise, "elementwise, with broadcast and transpose"};
constexpr Family kFamilies[] = {
    {"memref.copy", makeTransfer, "any strides"},
    {"load", makeTransfer, "any strides, left and right padding; not `init_out_buffer`"},
    {"store", makeTransfer, "any strides, atomics by attribute or control register"},
    {"copy", makeTransfer, "any strides, padding"},
    {"stride_load", makeStrideLoad, "valid elements, and `other` for the rest"},
    {"stride_store", makeStrideStore, "valid elements"},
    {"vcast", makeCast, "every pair of types, every rounding mode, saturation"},
    {"vmulext", makeWideProduct, "low and high halves"},
    {"vmulextui", makeWideProduct, "low and high halves"},
    {"vmulextended", makeWideProduct, "high and low halves"},
    {"vbrc", makeBroadcast, "scalars and views, into UB or L1"},
    {"vtranspose", makeTranspose, "any permutation"},
    {"vflip", makeFlip, "any axis"},
    {"vinterleave", makeInterleave, "any number of channels"},
    {"vdeinterleave", makeDeinterleave, "one channel or all"},
    {"vconcat", makeConcat, "any axis"},
    {"vpad", makePad, "static and dynamic amounts"},
    {"varange", makeRange, "offset and strides"},
    {"vreduce", makeReduce, "every kind, any axes, indices with either tie break"},
    {"vcumsum", makeScan, "any axes, either direction"},
    {"vcumprod", makeScan, "any axes, either direction"},
    {"vcummax", makeScan, "any axes, either direction, `propagate_nan`"},
    {"vcummin", makeScan, "any axes, either direction, `propagate_nan`"},
    {"vsort", makeSort, "any axis, stable, with or without indices"},
    {"vgather", makeGather, "any axis"},
    {"vgathermask", makeGatherMask, "the selected elements and their count"},
    {"indirect_load", makeIndirectLoad, "footprint by index; mask and `other`"},
    {"gather_load", makeIndirectLoad, "footprint by index; mask and `other`"},
    {"indirect_store", makeIndirectStore, "footprint by index; mask"},
    {"scatter_store", makeIndirectStore, "footprint by index; mask"},
    {"gatherT", makeAxisGather, "footprint by index; bounds and tails"},
    {"scatterT", makeAxisScatter, "footprint by index; bounds and tails"},
    {"index_put", makeAxisScatter, "footprint by index; bounds and tails"},
    {"embedding_gather", makeEmbeddingGather, "footprint by index; bounds and tails"},
    {"custom", makeCustom,
     "the builtins `gather_load`, `index_select`, `indirect_atomic` and `histogram`; any other "
     "routine poisons its results, and is `incomplete` if it is given global memory"},
    {"nd2nz", makeND2NZ, "fractal layout with zeroed tail columns, batches; not `init_out_buffer`"},
    {"nz2nd", makeNZ2ND, "fractal layout, batches"},
    {"l12ub", makeNZ2ND, "fractal layout, batches"},
    {"load_scale", makeLoadScale, "the 16 by 2 layout of scales; not `is_transposed`"},
    {"fixpipe", makeFixpipe,
     "every layout, quantisation, ReLU, atomics, dual destination; not leaky or parametric ReLU"},
    {"mmadL1", makeProduct, "real m, k and n, transposes, bias, HF32, i8, packed i4"},
    {"batchMmadL1", makeProduct, "as `mmadL1`, for each matrix of the batch"},
    {"mmadmxL1", makeProduct, "as `mmadL1`, with f8 or f4 factors and a scale for each 32 of k"},
    {"debug", makeDebug, "`print` prints and `assert` checks, in runs with data"},
};

const Family *findFamily(std::string_view op) {
  if (op.starts_with(kDialect))
    op.remove_prefix(kDialect.size());
  for (const Family &family : kFamilies)
    if (family.op == op)
      return &family;
  return op == "vcmp" || findArithmetic(op) ? &kElementwise : nullptr;
}

class NamedKernel final : public Kernel {
public:
  NamedKernel(const Site &site, Body body) : body(std::move(body)) {
    for (unsigned index = 0; index < site.operands.size(); ++index)
      if (site.operands[index].name.starts_with("temp_buffer"))
        scratch.push_back(index);
  }

  void run(Instruction &instruction) override {
    Execution run(instruction);
    for (unsigned index : scratch)
      run.touch(run.operand(index), AccessKind::Write);
    body(run);
  }

private:
  Body body;
  std::vector<unsigned> scratch;
};

/// Touches the operands as the site's phases say, and poisons what it writes.
class OpaqueKernel final : public Kernel {
public:
  /// A routine takes global memory as a base address, and may index it as it likes.
  explicit OpaqueKernel(const Site &site) {
    for (std::string_view name :
         {"custom", "gather", "scatter", "indirect", "index_put", "stride_"})
      indexesFreely |= site.op.find(name) != std::string::npos;
  }

  void run(Instruction &instruction) override {
    Execution run(instruction);
    if (auto *earlier = std::any_cast<Execution::State>(instruction.carried))
      run.state = *earlier;
    run.runOpaque();
    if (instruction.carried)
      *instruction.carried = run.state;
    if (indexesFreely)
      reportGlobalOperand(run);
  }

private:
  static void reportGlobalOperand(Execution &run) {
    const Site &site = *run.instruction.site;
    for (auto [index, kind] : site.phases[run.instruction.phase].accesses)
      if (Buffer *buffer = run.operand(index).buffer; buffer && buffer->space() == Space::GM)
        return run.instruction.report(FindingKind::Incomplete, "the bytes of " + buffer->name() +
                                                                   " that " + site.op +
                                                                   " touches are not modelled");
  }

  bool indexesFreely = false;
};

} // namespace

std::string_view rt::describeArithmetic(std::string_view op) {
  const Family *family = findFamily(op);
  return family ? family->description : "";
}

std::unique_ptr<Kernel> rt::makeKernel(const Site &site, std::span<const Site> sites) {
  if (site.body)
    return vf::makeCallKernel(site, sites);
  if (const Family *family = findFamily(site.op))
    if (Body body = family->make(site))
      return std::make_unique<NamedKernel>(site, std::move(body));
  return std::make_unique<OpaqueKernel>(site);
}
