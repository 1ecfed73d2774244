// Keeps an op's place in the input beside the location that the text gives it.

#include "Locations.h"

#include "hivm/VendorSyntax/Input.h"
#include "mlir/AsmParser/AsmParserState.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;

namespace hivm {

/// The metadata of a fused location of two parts: the place in the input, then the original.
static constexpr StringLiteral kTag = "hivm.input";

/// Passes wrap and fuse locations, so the pair may lie inside `location`.
static FusedLoc findPair(Location location) {
  FusedLoc pair;
  location->walk([&](Location nested) {
    auto fused = dyn_cast<FusedLocWith<StringAttr>>(nested);
    if (!fused || fused.getMetadata() != kTag || fused.getLocations().size() < 2)
      return WalkResult::advance();
    pair = fused;
    return WalkResult::interrupt();
  });
  return pair;
}

FileLineColLoc getInputLocation(Location location) {
  if (FusedLoc pair = findPair(location))
    location = pair.getLocations()[0];
  return location->findInstanceOf<FileLineColLoc>();
}

LocationAttr getOriginalLocation(Location location) {
  FusedLoc pair = findPair(location);
  return pair ? LocationAttr(pair.getLocations()[1]) : LocationAttr();
}

static void nameArguments(Block &entry, const AsmParserState &state) {
  const AsmParserState::BlockDefinition *block = state.getBlockDef(&entry);
  if (!block)
    return;
  for (auto [argument, definition] : llvm::zip(entry.getArguments(), block->arguments)) {
    Location location = argument.getLoc();
    if (!definition.loc.isValid() || isa<NameLoc>(location))
      continue;
    const char *sigil = definition.loc.Start.getPointer();
    StringRef name(sigil + 1, definition.loc.End.getPointer() - sigil - 1);
    // `%arg3` and `%3` only repeat the position.
    if (!llvm::all_of(name.starts_with("arg") ? name.drop_front(3) : name, llvm::isDigit))
      argument.setLoc(NameLoc::get(StringAttr::get(location.getContext(), name), location));
  }
}

void syntax::attachInputLocations(const AsmParserState &state, const llvm::SourceMgr &sources) {
  const llvm::MemoryBuffer &buffer = *sources.getMemoryBuffer(sources.getMainFileID());
  bool givesLocations =
      buffer.getBuffer().contains("loc(#") || buffer.getBuffer().contains(" loc(");
  for (const AsmParserState::OperationDefinition &definition : state.getOpDefs()) {
    Operation *op = definition.op;
    if (isa<FunctionOpInterface>(op) && op->getNumRegions() == 1 && !op->getRegion(0).empty())
      nameArguments(op->getRegion(0).front(), state);
    if (!givesLocations)
      continue;
    MLIRContext *context = op->getContext();
    auto [line, column] = sources.getLineAndColumn(definition.loc.Start);
    Location place = FileLineColLoc::get(context, buffer.getBufferIdentifier(), line, column);
    Location original = op->getLoc();
    if (LocationAttr earlier = getOriginalLocation(original))
      original = earlier;
    if (original == place || isa<UnknownLoc>(original))
      op->setLoc(place);
    else
      op->setLoc(FusedLoc::get(context, {place, original}, StringAttr::get(context, kTag)));
  }
}

void syntax::detachInputLocations(Operation *root) {
  root->walk([](Operation *op) {
    if (LocationAttr original = getOriginalLocation(op->getLoc()))
      op->setLoc(original);
  });
}

} // namespace hivm
