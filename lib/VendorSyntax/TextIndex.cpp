// Keeps what the parser saw of each op.

#include "TextIndex.h"

#include "hivm/VendorSyntax/Input.h"
#include "mlir/AsmParser/AsmParserState.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;

namespace hivm::syntax {

static std::string spelling(SMRange range) {
  return range.isValid() ? std::string(range.Start.getPointer(), range.End.getPointer()) : "";
}

static std::vector<std::string> resultNames(const AsmParserState::OperationDefinition &definition) {
  std::vector<std::string> names(definition.op->getNumResults());
  unsigned end = names.size();
  for (const auto &group : llvm::reverse(definition.resultGroups)) {
    for (unsigned index = group.startIndex; index < end; ++index)
      names[index] =
          spelling(group.definition.loc) +
          (end - group.startIndex > 1 ? "#" + std::to_string(index - group.startIndex) : "");
    end = group.startIndex;
  }
  return names;
}

void TextIndex::add(const AsmParserState &state, const llvm::SourceMgr &sources) {
  const char *textEnd = sources.getMemoryBuffer(sources.getMainFileID())->getBufferEnd();
  for (const AsmParserState::OperationDefinition &definition : state.getOpDefs()) {
    SMLoc start = definition.resultGroups.empty()
                      ? definition.loc.Start
                      : definition.resultGroups.front().definition.loc.Start;
    SMLoc end = definition.scopeLoc.End;
    auto [firstLine, firstColumn] = sources.getLineAndColumn(start);
    const char *lineEnd = std::find(end.getPointer(), textEnd, '\n');
    Entry entry{definition.op->getName(),
                firstLine,
                firstColumn - 1,
                sources.FindLineNumber(end),
                unsigned(lineEnd - end.getPointer()),
                resultNames(definition)};
    for (Region &region : definition.op->getRegions()) {
      std::vector<std::string> &names = entry.arguments.emplace_back();
      if (const auto *block = region.empty() ? nullptr : state.getBlockDef(&region.front()))
        for (const AsmParserState::SMDefinition &argument : block->arguments)
          names.push_back(spelling(argument.loc));
    }
    entries.try_emplace(sources.getLineAndColumn(definition.loc.Start), std::move(entry));
  }
}

const TextIndex::Entry *TextIndex::find(Operation *op) const {
  FileLineColLoc place = getInputLocation(op->getLoc());
  auto found = place ? entries.find({place.getLine(), place.getColumn()}) : entries.end();
  // A terminator that the parser adds has the location of the op around it.
  if (found == entries.end() ||
      (op->hasTrait<OpTrait::IsTerminator>() && !found->second.arguments.empty()))
    return nullptr;
  return &found->second;
}

std::string TextIndex::nameOf(Value value) const {
  auto nth = [](const std::vector<std::string> &names, unsigned index) {
    return index < names.size() ? names[index] : "";
  };
  if (auto result = dyn_cast<OpResult>(value)) {
    const Entry *entry = find(result.getOwner());
    bool isSame = entry && entry->name == result.getOwner()->getName();
    return isSame ? nth(entry->results, result.getResultNumber()) : "";
  }
  Region *region = value.getParentRegion();
  const Entry *entry = find(region->getParentOp());
  if (!entry || region->getRegionNumber() >= entry->arguments.size())
    return "";
  return nth(entry->arguments[region->getRegionNumber()],
             cast<BlockArgument>(value).getArgNumber());
}

} // namespace hivm::syntax
