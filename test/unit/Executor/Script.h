// Builds sites, and scalar programs that call the ABI for them, with no compiler in between.

#pragma once

#include "hivm/Runtime/ABI.h"
#include "hivm/Runtime/Buffer.h"
#include "hivm/Runtime/Launch.h"

namespace hivm::rt::test {

/// A number that may depend on the innermost loop's variable, or on the core.
class Value {
public:
  Value(int64_t constant) : compute([=](int64_t) { return constant; }) {}
  template <std::invocable<int64_t> Function>
  Value(Function function) : compute(std::move(function)) {}
  int64_t operator()(int64_t i) const { return compute(i); }

private:
  std::function<int64_t(int64_t)> compute;
};

/// A view operand.
struct Region {
  Handle handle;
  Value base;
  std::vector<int64_t> sizes;
  std::vector<int64_t> strides = {1};
  ElementType type = ElementType::I8;
};

inline Region ub(Value base, int64_t bytes = 64) { return {Handle(Space::UB), base, {bytes}}; }
inline Region l1(Value base, int64_t bytes = 64) { return {Handle(Space::L1), base, {bytes}}; }
inline Region gm(Value base, int64_t bytes = 64) { return {kFirstGlobalHandle, base, {bytes}}; }

/// A piece of a scalar program. It takes the innermost loop's variable.
struct Op {
  std::function<void(int64_t)> run = [](int64_t) {};
  std::vector<SiteId> sites;
};
using Ops = std::vector<Op>;

/// Each op stands on a line of its own, numbered from 1 in the order in which they are made.
class Script {
public:
  struct Argument {
    std::string name;
    std::variant<Value, Region> value;
  };

  explicit Script(Arch arch = Arch::Dav2201);

  Op set(Pipe source, Pipe destination, Value id = 0);
  Op wait(Pipe source, Pipe destination, Value id = 0);
  /// A set and then its wait.
  Op flag(Pipe source, Pipe destination, Value id = 0);
  Op barrier(Pipe pipe);
  Op lockMutex(Pipe pipe, int id = 0, bool blocking = true);
  Op unlockMutex(Pipe pipe, int id = 0, bool blocking = true);
  Op crossSet(Pipe pipe, Value id = 0, CrossCoreMode mode = CrossCoreMode::IntraBlock);
  Op crossWait(Pipe pipe, Value id = 0, CrossCoreMode mode = CrossCoreMode::IntraBlock);

  /// An op with no arithmetic, so what it writes is poisoned.
  Op access(Pipe pipe, AccessKind kind, Region region);
  Op read(Pipe pipe, Region region) { return access(pipe, AccessKind::Read, std::move(region)); }
  Op write(Pipe pipe, Region region) { return access(pipe, AccessKind::Write, std::move(region)); }
  /// One of the dialect's ops from `src` to `dst`.
  Op move(std::string_view mnemonic, Pipe pipe, Region source, Region destination);
  Op issue(std::string op, std::vector<Argument> arguments, std::vector<Phase> phases = {},
           decltype(Site::attributes) attributes = {});

  /// Scalar accesses to a region's first element. `use` makes the load decide control.
  Op load(Region region, std::function<void(int64_t)> use = nullptr);
  Op store(Region region, Value value = 0, Origin origin = {});
  Op giveUp(std::string reason);

  Op loop(int64_t count, Ops body);
  /// Repeats a load until it gives something other than 0.
  Op spin(Region region);
  static Op when(Value condition, Ops body);
  static Op sequence(Ops body);

  Report runVector(Ops vector) { return run(std::nullopt, std::move(vector)); }
  Report runCube(Ops cube) { return run(std::move(cube), std::nullopt); }
  Report run(std::optional<Ops> cube, std::optional<Ops> vector);

  Launch launch;
  /// The one buffer in GM, which grows.
  Buffer global = {"x", Space::GM, 0, true};
  std::vector<Site> sites;

private:
  SiteId addSite(std::string op, bool isSync = false);
  Op sync(std::string op, std::function<void(SiteId, int64_t)> call);
};

/// The names of a report's findings, in order and with spaces between.
std::string kinds(const Report &report);
/// Each remark of a finding as a line: "3: message".
std::string text(const Finding &finding);

inline const Value kOnFirstBlock = [](int64_t) { return hivm_rt_block_idx() == 0; };
inline const Value kOnLaterBlocks = [](int64_t) { return hivm_rt_block_idx() != 0; };
inline const Value kOnFirstSubBlock = [](int64_t) { return hivm_rt_sub_block_idx() == 0; };

inline Value perBlock(int64_t bytes) {
  return [=](int64_t) { return hivm_rt_block_idx() * bytes; };
}
inline Value perSubBlock(int64_t bytes) {
  return [=](int64_t) { return hivm_rt_sub_block_idx() * bytes; };
}
inline Value perIteration(int64_t bytes) {
  return [=](int64_t i) { return i * bytes; };
}
/// Alternates between `base` and `base + bytes`.
inline Value perSlot(int64_t bytes = 1, int64_t base = 0) {
  return [=](int64_t i) { return base + i % 2 * bytes; };
}

/// The double-buffered load, add and store of `iterations` tiles, from `base` on, `step` bytes
/// apart.
Op doubleBufferedLoop(Script &script, int64_t iterations, Value base = 0, int64_t step = 1024);

} // namespace hivm::rt::test
