// Records the steps of the register function whose body the running core is in.

#pragma once

#include "Tape.h"
#include "hivm/cce/registers.h"

namespace hivm::cce::registers {

class Recorder {
public:
  /// For the builtin `op`. Ends the run if the core is in no register function.
  static Recorder &of(const char *op);

  void enter();
  void leave();

  /// The lanes that a register holds now.
  Value read(const hivm_cce::Register &name) const {
    Value value = name.value - firstName - 1;
    return value < tape->steps.size() ? value : kUnwritten;
  }
  void write(hivm_cce::Register &name, Value value) const {
    name.value = value + firstName + 1;
    if (!name.variable || uint16_t(name.variable) != addressOf(name))
      nameVariable(name);
  }
  const Step &stepOf(Value value) const { return tape->steps[value]; }

  [[gnu::always_inline]] Value add(const Step &step) {
    auto value = Value(tape->steps.size());
    if (value == kMaxSteps) [[unlikely]]
      refuseLength();
    for (Value in : step.in)
      tape->steps[in].lastUse = value;
    tape->steps.emplace_back() = step;
    return value;
  }
  /// For a step that touches memory, through the register `variable`.
  Value add(Step step, Access access, bool isScalar = false);
  /// For a fill or a constant, which a loop mostly has recorded before.
  [[gnu::always_inline]] Value addOnce(const Step &step) {
    Value &last = recent[step.word * 0x9e3779b97f4a7c15 >> 58];
    if (last <= kUnwritten || last >= tape->steps.size() || stepOf(last).kind != step.kind ||
        stepOf(last).word != step.word)
      last = add(step);
    return last;
  }
  Value constant(const Row &row);

  /// Reads or writes `word`, of which `bytes` count. A load holds the scalar unit until V has come
  /// that far.
  void accessScalar(uint64_t address, unsigned bytes, bool writes, int64_t &word);

  /// The builtin that is being recorded.
  const char *op = nullptr;
  /// The control register, as it was on entry.
  uint64_t control = 0;
  /// The iterations of the loops around the running call, outermost first.
  std::vector<int64_t> iterations;

private:
  static constexpr Value kMaxSteps = 1 << 21;

  [[noreturn]] static void refuseLength();
  static uint16_t addressOf(const hivm_cce::Register &name) {
    return uintptr_t(&name) / alignof(hivm_cce::Register);
  }
  static void nameVariable(hivm_cce::Register &name);
  void issue();

  Tape *tape = nullptr;
  /// Register functions may call each other.
  unsigned depth = 0;
  /// A register holds its value plus this, so one that an earlier function wrote holds none.
  uint32_t firstName = 0;
  std::array<Value, 64> recent = {};
};

} // namespace hivm::cce::registers
