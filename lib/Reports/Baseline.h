// Known findings, recognised by the text of their lines and not by their numbers.

#pragma once

#include "SourceTree.h"

#include <map>

namespace hivm {

/// The finding's own remark, then each note that points somewhere new.
llvm::SmallVector<const rt::Remark *> placesOf(const rt::Finding &finding);

/// What stays the same of a finding when lines move, and in another checkout.
struct Fingerprint {
  static Fingerprint of(const RuledFinding &finding, const SourceTree &tree);

  auto operator<=>(const Fingerprint &) const = default;

  std::string kernel, target, kind;
  /// For each place: the text of its line, or "line 12" if that cannot be read.
  std::vector<std::string> lines;
  std::vector<std::string> files;
};

class Baseline {
public:
  static llvm::Expected<Baseline> read(llvm::StringRef path);
  /// `name` is for messages.
  static llvm::Expected<Baseline> parse(llvm::StringRef text, llvm::StringRef name);
  void write(llvm::raw_ostream &os) const;

  /// How many distinct findings each entry has stood for so far.
  using Claims = std::map<Fingerprint, uint64_t>;
  enum class Match : uint8_t {
    None,
    Known,
    /// An entry fits, and has already stood for as many findings as it counts.
    Surplus,
  };

  Match claim(const Fingerprint &finding, const SourceTree &tree, Claims &claims) const;
  /// Claims an entry, which is added if need be.
  void include(const Fingerprint &finding, const SourceTree &tree, Claims &claims);

  uint64_t size() const;
  uint64_t countUnclaimed(const Claims &claims,
                          llvm::function_ref<bool(const Fingerprint &)> isCounted) const;

private:
  /// Several findings can have lines of the same text.
  std::map<Fingerprint, uint64_t> counts;
};

} // namespace hivm
