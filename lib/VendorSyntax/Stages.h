// Groups a log's dumps into stages, each a whole program at one point of the pipeline.

#pragma once

#include "Dumps.h"
#include "hivm/VendorSyntax/Input.h"

#include <optional>

namespace hivm::syntax {

/// On a vector function, and on its calls.
inline constexpr llvm::StringLiteral kVectorFunctionMark = "hivm.vector_function";

/// Why a stage cannot be run.
struct Obstacle {
  /// In rising order of how near the stage is to one that can.
  enum Kind : uint8_t { Lowered, CompilerInput, TensorLevel, Incomplete };
  Kind kind;
  const char *position;
  std::string message;
};

/// A definition, and the dump whose aliases it uses.
struct Part {
  const Dump *dump;
  const Definition *definition;
};

/// Where the text of a stage is.
struct StageText {
  /// The dump that is the whole stage, if there is one.
  const Dump *whole = nullptr;
  /// Otherwise the functions that the pass ran on, then what they refer to.
  std::vector<Part> parts;
  /// And the nearest dump of a module, if any, which knows the target.
  const Dump *header = nullptr;
  std::optional<Obstacle> obstacle;
};

/// Two lists in one order.
struct Stages {
  std::vector<Stage> stages;
  std::vector<StageText> texts;
};

Stages findStages(llvm::ArrayRef<Dump> dumps);

/// What the user is told when `symbol` is used but not defined.
std::string describeMissing(llvm::StringRef symbol);

} // namespace hivm::syntax
