// Picks the kernel of each site.

#include "../VectorFunction/CallKernel.h"
#include "Bodies.h"

using namespace hivm;
using namespace hivm::rt;

namespace {

Body makeCustom(const Site &site) {
  auto name = site.attribute<std::string>("name");
  return name == "__builtin_gather_load"       ? makeAxisGather(site)
         : name == "__builtin_index_select"    ? makeIndexSelect(site)
         : name == "__builtin_indirect_atomic" ? makeIndirectAtomic(site)
         : name == "__builtin_histogram"       ? makeHistogram(site)
                                               : nullptr;
}

/// Null if the op, or this form of it, has no arithmetic.
Body makeBody(const Site &site) {
  constexpr std::string_view kDialect = "hivm.hir.";
  std::string_view op = site.op;
  if (op.starts_with(kDialect))
    op.remove_prefix(kDialect.size());
#define HIVM_KERNEL(name, make, description)                                                       \
  if (op == name)                                                                                  \
    return make(site);
#include "Kernels.def"
  return op == "vcmp" || findArithmetic(op) ? makeElementwise(site) : nullptr;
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

std::unique_ptr<Kernel> rt::makeKernel(const Site &site, std::span<const Site> sites) {
  if (site.body)
    return vf::makeCallKernel(site, sites);
  if (Body body = makeBody(site))
    return std::make_unique<NamedKernel>(site, std::move(body));
  return std::make_unique<OpaqueKernel>(site);
}
