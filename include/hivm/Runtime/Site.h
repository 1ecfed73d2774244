// What the executor knows of a program before it runs: one site for each op that calls it.

#pragma once

#include "hivm/Runtime/View.h"
#include "hivm/Semantics/Spelling.h"

#include <map>
#include <memory>
#include <string>
#include <variant>
#include <vector>

namespace hivm::rt {

namespace vf {
struct Function;
} // namespace vf

/// An index into a program's sites.
using SiteId = uint32_t;

struct Location {
  std::string file;
  unsigned line = 0;
  unsigned column = 0;

  bool operator==(const Location &) const = default;
};

/// Why a scalar may carry provenance marks. Compiled code keeps no marks, so this is static.
struct Origin {
  /// It derives from the sub-block index.
  bool subBlock = false;
  /// It derives from what these scalar loads returned on the same core: `kUninitialized` from the
  /// last time, the other marks from any time.
  std::vector<SiteId> loads;
};

inline constexpr unsigned kViewHeaderWords = 3;

/// One operand of a site, and where its words lie among the site's words.
///
/// A scalar is one word: an integer extended by its signedness (`i1` is 0 or 1), a float as its
/// own bits. A view is `kViewHeaderWords + 2 * rank` words: handle, base in bytes, offset in
/// elements, sizes, strides.
struct Operand {
  /// The op definition's name for it. The members of a variadic operand share one.
  std::string name;
  ElementType type = ElementType::I64;
  /// Absent for a scalar.
  std::optional<unsigned> rank;
  unsigned firstWord = 0;
  /// For a view: the word that has `View::allocatedBytes`, if one does.
  std::optional<unsigned> allocationWord = {};
  /// False for a view whose type names no address space.
  bool hasSpace = true;
  /// The memory that its type names, if that is on the chip. A kernel's argument may claim one,
  /// although its buffer lies in GM.
  std::optional<Space> chipSpace = {};

  int64_t allocatedBytes(const int64_t *siteWords) const {
    return allocationWord ? siteWords[*allocationWord] : 0;
  }

  /// Decodes a view operand from its own words, given the buffer that their handle names.
  View view(Buffer *buffer, const int64_t *words) const {
    View view;
    view.buffer = buffer;
    view.base = words[1];
    view.offset = words[2];
    view.type = type;
    view.rank = *rank;
    for (unsigned d = 0; d < view.rank; ++d) {
      view.sizes[d] = words[kViewHeaderWords + d];
      view.strides[d] = words[kViewHeaderWords + view.rank + d];
    }
    return view;
  }
};

/// The part of an op that runs on one pipe, as its definition declares it. Most ops have one.
using Phase = sem::DeclaredPhase;
using sem::Attribute;

/// The language in which a site was written, and in which its fixes are worded.
enum class Vocabulary : uint8_t { IR, Builtins, CApi, AscendC };

struct Site {
  /// The op's full name, such as "hivm.hir.vadd". It picks the description.
  std::string op;
  /// Where to point the user: the Python or C++ line if there is one, else the line of IR.
  Location location;
  /// The line of IR, when `location` is not that.
  std::optional<Location> irLocation;
  /// The enclosing loops, outermost first. A loop's site has the string attribute "variable".
  std::vector<SiteId> loops;

  std::vector<Operand> operands;
  std::vector<Phase> phases;
  sem::Attributes attributes;

  /// The operands' words, with every constant in place.
  std::vector<int64_t> words;
  /// The words that each call supplies, in the order in which it supplies them.
  std::vector<unsigned> dynamicWords;

  /// Of its scalars, its addresses and the branches that lead to it, taken together.
  Origin origin;
  /// A scalar load whose value decides an address, a branch or an id.
  bool feedsControl = false;
  /// Control or an address may depend on what it writes, so it computes even without data.
  bool alwaysComputes = false;
  /// A flag, barrier or cross-core op, which reports count.
  bool isSync = false;

  /// For a call of a vector function: its compiled body, which takes the site's words.
  void (*body)(const int64_t *words) = nullptr;
  /// For the site that such a call names in its attribute "function": the steps that the body runs.
  std::shared_ptr<const vf::Function> function;

  /// The calls that lead to `location`, innermost first.
  std::vector<Location> callers;
  /// A scalar load that makes and uses no cached copy.
  bool bypassesCache = false;

  struct Polling {
    SiteId loop;
    /// Nothing but a change in memory can end the loop.
    bool isCertain;
  };
  /// For a read of GM that a loop may repeat until another core has written there.
  std::optional<Polling> polling;

  /// The function that the user called, if `op` is only a part of it.
  std::string call;
  Vocabulary vocabulary = Vocabulary::IR;
  /// `bisheng` adds sync between this and the others like it on which it depends.
  bool isAutoSynced = false;

  /// As messages call it.
  const std::string &name() const { return call.empty() ? op : call; }

  /// The index of the `nth` operand called `name`.
  std::optional<unsigned> findOperand(std::string_view name, unsigned nth = 0) const {
    for (unsigned index = 0; index < operands.size(); ++index)
      if (operands[index].name == name && nth-- == 0)
        return index;
    return std::nullopt;
  }

  template <typename T>
  T attribute(std::string_view name, T otherwise = {}) const {
    return sem::findAttribute(attributes, name, std::move(otherwise));
  }
};

} // namespace hivm::rt
