// Repairs the flags that a kernel already has, where their sets and waits do not alternate. It adds
// the missing partner if one instruction is enough. Otherwise it takes the flag out, and leaves its
// work to the flags that are planned next.

#include "Stages.h"

using namespace mlir;

namespace hivm::insertion {
namespace {

/// Each fault costs several analyses. After this many, faulty flags are simply taken out.
constexpr unsigned kMaxBalanced = 16;

/// A place for the missing set or wait.
struct Remedy {
  Operation *anchor;
  OpFoldResult id;
};

bool isSameFlag(const FlagFault &a, const FlagFault &b) {
  return a.use.source == b.use.source && a.use.destination == b.use.destination && a.id == b.id;
}

Operation *outermostLoopAround(Operation *op) {
  Operation *loop = op->getParentOfType<LoopLikeOpInterface>();
  Operation *outer = loop ? outermostLoopAround(loop) : nullptr;
  return outer ? outer : loop;
}

/// The id of a set or a wait, if it is an op of its own.
OpFoldResult idOf(Operation *op) {
  return TypeSwitch<Operation *, OpFoldResult>(op)
      .Case<SetFlagOp, WaitFlagOp>([](auto flag) { return flag.getId(); })
      .Default(OpFoldResult());
}

SmallVector<Remedy> remediesFor(const FlagFault &fault, func::FuncOp function) {
  if (!fault.id || fault.kind == FaultKind::BadId)
    return {};
  Operation *op = fault.use.point.op;
  OpFoldResult known = Builder(op->getContext()).getI64IntegerAttr(*fault.id);
  auto own = [&](Operation *flag) { return idOf(flag) ? idOf(flag) : known; };
  SmallVector<Remedy> remedies;
  if (fault.kind == FaultKind::Deadlock) {
    if (Operation *loop = outermostLoopAround(op))
      remedies.push_back({loop, known});
    remedies.push_back({op, own(op)});
    if (op->getParentOp() != function)
      remedies.push_back({&op->getBlock()->back(), own(op)});
  } else if (fault.kind == FaultKind::DoubleSet) {
    if (fault.earlierSet != op)
      remedies.push_back({op, own(op)});
    remedies.push_back({fault.earlierSet->getNextNode(), own(fault.earlierSet)});
    remedies.push_back({op, own(op)});
  } else {
    remedies.push_back({endOf(function), known});
    remedies.push_back({op->getNextNode(), own(op)});
  }
  return remedies;
}

std::string describe(const FlagFault &fault) {
  std::string flag =
      llvm::formatv("flag {0}->{1}", name(fault.use.source), name(fault.use.destination));
  return fault.id ? flag + " " + std::to_string(*fault.id) : flag;
}

/// Returns whether there was anything to take out.
bool takeOut(const FlagFault &fault, ArrayRef<FlagUse> flags, Arch arch) {
  std::vector<FlagUse> uses = sharingIds(fault.use, flags);
  if (uses.empty())
    return false;
  emitRemark(fault.use.point.op->getLoc())
      << "replaced " << describe(fault) << ", because its sets and waits may not take turns ("
      << name(fault.kind) << ")";
  for (const FlagUse &use : uses)
    erase(use.point, arch);
  return true;
}

} // namespace

std::vector<FlagUse> sharingIds(const FlagUse &use, ArrayRef<FlagUse> all) {
  uint8_t ids = use.ids;
  auto shares = [&](const FlagUse &other) {
    return other.source == use.source && other.destination == use.destination && other.ids & ids;
  };
  for (int round = 0; round < kNumEventIds; ++round)
    for (const FlagUse &other : all)
      if (shares(other))
        ids |= other.ids;
  std::vector<FlagUse> uses;
  llvm::copy_if(all, std::back_inserter(uses), shares);
  return uses;
}

void erase(SyncPoint point, Arch arch) {
  if (point.slot)
    setSlot(cast<DataOp>(point.op), arch, *point.slot, nullptr);
  else
    point.op->erase();
}

Dependences balanceFlags(const Kernel &kernel, CoreKind core, const Target &target,
                         Dependences dependences) {
  func::FuncOp function = kernel.on(core);
  auto tryRemedy = [&](const FlagFault &fault, const Remedy &remedy) {
    OpBuilder builder(remedy.anchor);
    Location location = fault.use.point.op->getLoc();
    bool sets = fault.kind == FaultKind::Deadlock;
    Pipe source = fault.use.source, destination = fault.use.destination;
    Operation *added = sets ? SetFlagOp::create(builder, location, source, destination, remedy.id)
                            : WaitFlagOp::create(builder, location, source, destination, remedy.id);
    Dependences after = findDependences(kernel, core, target);
    if (llvm::any_of(after.faults, [&](const FlagFault &other) {
          return isSameFlag(fault, other) || other.use.point.op == added;
        })) {
      added->erase();
      return false;
    }
    emitRemark(location) << "added a " << (sets ? "set" : "wait") << " that " << describe(fault)
                         << " lacked";
    dependences = std::move(after);
    return true;
  };

  for (unsigned round = 0; !dependences.faults.empty(); ++round) {
    FlagFault fault = dependences.faults.front();
    if (round < kMaxBalanced && llvm::any_of(
                                    remediesFor(fault, function),
                                    [&](const Remedy &remedy) { return tryRemedy(fault, remedy); }))
      continue;
    if (!takeOut(fault, dependences.flags, target.arch))
      break;
    guardL0(function, target);
    dependences = findDependences(kernel, core, target);
    // The flags of L0 have just been put back, and a second attempt would go the same way.
    if (fault.use.source == Pipe::M && !dependences.faults.empty() &&
        isSameFlag(fault, dependences.faults.front()))
      break;
  }
  return dependences;
}

} // namespace hivm::insertion
