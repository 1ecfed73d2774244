// Builds the steps of a vector function from values whose lanes are tracked one by one.
//
// A value only says where each of its lanes is. Moving lanes about therefore emits nothing, and
// moves that undo each other, as the vendor's register layouts mostly do, cost nothing to run.

#pragma once

#include "hivm/Runtime/VectorFunction.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/StringRef.h"

#include <functional>

namespace hivm::lowering {

namespace vf = rt::vf;

/// A lane of a register, or a constant.
struct Lane {
  vf::Register source = vf::kNoRegister;
  /// The lane's number in `source`, or the constant's bits.
  uint64_t value = 0;

  bool isConstant() const { return source == vf::kNoRegister; }
  bool is(uint64_t bits) const { return isConstant() && value == bits; }
  bool operator==(const Lane &) const = default;
};

/// A vector in row-major order, or a scalar as one lane.
struct Lanes {
  rt::ElementType type = rt::ElementType::I1;
  std::vector<Lane> lanes;

  static Lanes splat(rt::ElementType type, size_t count, Lane lane = {});
  static Lanes constant(rt::ElementType type, size_t count, uint64_t bits);
  static Lanes generate(rt::ElementType type, size_t count, llvm::function_ref<Lane(size_t)> lane);

  size_t size() const { return lanes.size(); }
  unsigned width() const { return vf::laneBytes(type); }
  bool isConstant() const;
  /// Lanes past the end are 0.
  Lane operator[](size_t index) const { return index < size() ? lanes[index] : Lane(); }

  /// A value of this shape with `bits` in every lane.
  Lanes filled(uint64_t bits) const { return constant(type, size(), bits); }
  /// The same bits as a type of the same width.
  Lanes as(rt::ElementType other) const;
  Lanes asUnsigned() const;
  Lanes pick(size_t count, llvm::function_ref<size_t(size_t)> index) const;
  Lanes slice(size_t count, size_t first = 0, size_t stride = 1) const;
  /// The reverse of `slice`: `count` lanes, which are 0 between these.
  Lanes spread(size_t count, size_t first, size_t stride) const;
  Lanes concat(const Lanes &other) const;
  Lanes zip(const Lanes &other) const;
};

class StepBuilder {
public:
  explicit StepBuilder(vf::Function &function);

  /// A register of its own, in which the constant lanes of `initial` are in place.
  Lanes allocate(const Lanes &initial);
  /// A register that starts with these lanes.
  vf::Register materialize(const Lanes &value);
  /// The same value in one register, which saves moving its lanes at each use.
  Lanes settle(const Lanes &value);
  Lanes copy(const Lanes &value);
  /// Overwrites a register from `allocate`.
  void assign(const Lanes &target, const Lanes &value);
  /// Appends a step that writes the lanes of a new register.
  Lanes emit(vf::Step step, rt::ElementType type, size_t count);

  // Operands have the lanes and the type of the first. Whatever has no loop gives poison.
  Lanes apply(vf::Operation operation, llvm::ArrayRef<Lanes> operands);
  /// A function of `vf::findFunction`.
  Lanes call(llvm::StringRef name, llvm::ArrayRef<Lanes> operands);
  Lanes select(const Lanes &condition, const Lanes &chosen, const Lanes &otherwise);
  /// One lane, which combines those that `mask` selects.
  Lanes reduce(vf::Operation operation, const Lanes &value, const Lanes &mask);
  Lanes convert(const Lanes &value, rt::ElementType type, llvm::StringRef rounding = "rint",
                bool saturates = false);
  Lanes bitcast(const Lanes &value, rt::ElementType type);
  Lanes poison(rt::ElementType type, size_t count, llvm::ArrayRef<Lanes> operands);

  /// Computes only the lanes that `mask` may select, and makes the others 0.
  Lanes underMask(const Lanes &mask, llvm::ArrayRef<Lanes> operands,
                  llvm::function_ref<Lanes(llvm::ArrayRef<Lanes>)> compute);

  Lanes invert(const Lanes &value);
  Lanes negate(const Lanes &value);
  Lanes absolute(const Lanes &value);
  /// Rounds floats to whole numbers, by a mode as the IR spells it.
  Lanes round(const Lanes &value, llvm::StringRef rounding);

  /// The site that poison is blamed on.
  std::function<rt::SiteId()> currentSite;

private:
  Lanes map(vf::Step step, rt::ElementType type, llvm::ArrayRef<Lanes> operands);
  Lanes widened(rt::ElementType wide, llvm::ArrayRef<Lanes> operands,
                llvm::function_ref<Lanes(llvm::ArrayRef<Lanes>)> compute);

  vf::Function &function;
};

} // namespace hivm::lowering
