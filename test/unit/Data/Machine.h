// Runs one op's kernel without an executor. Every run also checks that the kernel keeps to the
// footprint that it declares, with its own operands and with wild ones.

#pragma once

#include "hivm/Runtime/Kernel.h"

#include <functional>
#include <gmock/gmock.h>
#include <random>

namespace hivm::rt::test {

using enum ElementType;
using Index = std::vector<int64_t>;
using Formula = std::function<double(const Index &)>;

void forEachIndex(const Index &shape, const std::function<void(const Index &)> &visit);

struct Tensor {
  Handle handle;
  View view;

  Index shape() const { return {view.sizes.begin(), view.sizes.begin() + view.rank}; }
  int64_t bitOf(const Index &index) const;
  double at(const Index &index) const;
  template <typename... Ints>
  double operator()(Ints... index) const {
    return at({int64_t(index)...});
  }
  Marks marks(const Index &index) const;
  std::vector<double> values() const;

  /// These clear the marks.
  const Tensor &fill(const Formula &formula) const;
  const Tensor &assign(std::vector<double> values) const;
  const Tensor &mark(const Index &index, Marks marks) const;
  Tensor window(const Index &first, const Index &sizes) const;
};

/// Requires each element to be clean, and to equal `formula` as its type rounds that.
void expectValues(const Tensor &tensor, const Formula &formula, double relativeError = 0);
void expectMarks(const Tensor &tensor, const Formula &formula);

struct Outcome {
  std::vector<FindingKind> findings;
  std::string messages, printed;
  std::vector<std::pair<View, AccessKind>> touches;

  /// Whether an access of `kind` covers the element.
  bool touched(const Tensor &tensor, const Index &index, AccessKind kind) const;
};

class Op {
public:
  explicit Op(std::string mnemonic);

  Op &in(std::string name, const Tensor &tensor) { return add(name, tensor, AccessKind::Read); }
  Op &out(std::string name, const Tensor &tensor) { return add(name, tensor, AccessKind::Write); }
  Op &scalar(std::string name, ElementType type, double value);
  Op &integers(const std::string &name, const Index &values);
  Op &set(const std::string &name, Attribute value);
  Op &nextPhase();

  Site site;

private:
  Op &add(const std::string &name, const Tensor &tensor, AccessKind kind);
};

enum class Layout {
  Dense,
  /// Rows have a gap between them.
  Padded,
  /// Elements have too.
  Strided,
};

class Machine : public testing::Test {
public:
  /// The UB of the second vector core.
  static constexpr Handle kOtherUB = 15;
  using Buffers = std::map<Handle, std::unique_ptr<Buffer>>;

  Machine();

  /// Memory that nothing wrote.
  Tensor blank(ElementType type, const Index &shape, Layout layout = Layout::Padded,
               Space space = Space::UB);
  /// Small values that every usual type holds exactly.
  Tensor random(ElementType type, const Index &shape, Layout layout = Layout::Padded,
                Space space = Space::UB);
  Tensor list(ElementType type, std::vector<double> values, Space space = Space::UB);

  Outcome run(const Op &op);

  Target target;
  uint64_t control = 0;
  bool computes = true;
  Marks scalarMarks = 0;
  /// Whether the footprint depends on data, so that a run without data cannot match it.
  bool indexed = false;
  /// Called after each phase of the real run.
  std::function<void(unsigned phase)> afterPhase;
  Buffers buffers;

private:
  Outcome execute(const Site &site, Buffers &memory, bool withData, bool real = false);
  Buffers clone();
  void abuse(const Site &site);

  std::mt19937_64 generator{1};
  std::map<Handle, int64_t> used;
};

} // namespace hivm::rt::test
