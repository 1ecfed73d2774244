// Marks the ops that were read, and later prints the sync that has no mark in the text's own names.

#include "hivm/VendorSyntax/TextEditor.h"

#include "Splices.h"
#include "TextIndex.h"
#include "hivm/Dialect/HIVM/HIVM.h"

#include "mlir/IR/AsmState.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace hivm::syntax;

namespace hivm {
namespace {

/// An attribute, since splitting the cores copies ops.
constexpr StringLiteral kWasRead = "hivm.was_read";

using Entry = TextIndex::Entry;

bool isNew(Operation *op) { return !op->hasAttr(kWasRead); }

SmallVector<Value> slotsOf(Operation *op) {
  auto data = dyn_cast<DataOp>(op);
  return data ? llvm::map_to_vector(data.getOperandGroup(kSyncArgs),
                                    [](OpOperand &slot) { return slot.get(); })
              : SmallVector<Value>();
}

/// The text of `keyword(...)` in `text`, or nothing.
StringRef findClause(StringRef text, StringRef keyword) {
  StringRef rest = text.substr(text.find(keyword));
  int depth = 0;
  for (auto [index, c] : llvm::enumerate(rest))
    if ((depth += (c == '(') - (c == ')')) == 0 && c == ')')
      return rest.take_front(index + 1);
  return {};
}

/// Writes the changes of one module.
class ChangeWriter {
public:
  ChangeWriter(const Input &input, const TextIndex &index, ModuleOp module)
      : text(input.text()), index(index), splices(input.name(), text),
        state(module, OpPrintingFlags().assumeVerified()) {}

  /// Takes a new op, with the new ops around it and those that it uses.
  void want(Operation *op);
  void wantDefinitions(ValueRange values);
  void insertWanted(Block &block);
  void rewriteSlots(Operation *product);
  void erase(const Entry &entry) { splices.erase(textOf(entry)); }

  std::optional<std::vector<Edit>> finish() {
    return hasFailed ? std::nullopt : std::optional(splices.toEdits());
  }

private:
  StringRef textOf(const Entry &entry) const;
  std::string nameOf(Value value);
  std::string print(ArrayRef<Operation *> ops);
  void insertBetween(Operation *previous, Operation *next, ArrayRef<Operation *> ops);

  StringRef text;
  const TextIndex &index;
  Splices splices;
  AsmState state;
  DenseSet<Operation *> wanted;
  DenseMap<Value, std::string> newNames;
  unsigned nextName = 0;
  bool hasFailed = false;
};

void ChangeWriter::want(Operation *op) {
  if (!op || !isNew(op) || isa<FunctionOpInterface>(op) || !wanted.insert(op).second)
    return;
  want(op->getParentOp());
  wantDefinitions(op->getOperands());
}

void ChangeWriter::wantDefinitions(ValueRange values) {
  for (Value value : values)
    want(value.getDefiningOp());
}

StringRef ChangeWriter::textOf(const Entry &entry) const {
  const char *begin = splices.line(entry.firstLine).substr(entry.bytesBefore).begin();
  StringRef last = splices.line(entry.lastLine);
  const char *end = last.end() - std::min<size_t>(entry.bytesAfter, last.size());
  return {begin, size_t(std::max(begin, end) - begin)};
}

std::string ChangeWriter::nameOf(Value value) {
  if (!wanted.contains(value.getDefiningOp())) {
    std::string name = index.nameOf(value);
    hasFailed |= name.empty();
    return name;
  }
  std::string &name = newNames[value];
  while (name.empty() || text.contains(name))
    name = "%sync" + std::to_string(nextName++);
  return name;
}

std::string ChangeWriter::print(ArrayRef<Operation *> ops) {
  std::string lines;
  for (Operation *op : ops) {
    llvm::StringMap<std::string> names;
    op->walk<WalkOrder::PreOrder>([&](Operation *each) {
      for (ValueRange values : {ValueRange(each->getOperands()), ValueRange(each->getResults())}) {
        for (Value value : values) {
          std::string printed;
          llvm::raw_string_ostream os(printed);
          value.printAsOperand(os, state);
          names[printed] = nameOf(value);
        }
      }
    });
    std::string printed;
    llvm::raw_string_ostream os(printed);
    op->print(os, state);
    StringRef rest = printed;
    for (size_t sigil; (sigil = rest.find('%')) != StringRef::npos;) {
      size_t end = rest.find_first_of(" ,:)]\n", sigil);
      lines += rest.take_front(sigil).str() + names.lookup(rest.slice(sigil, end));
      rest = rest.substr(end);
    }
    lines += (rest + "\n").str();
  }
  return lines;
}

/// Sets stay with the op before them, and the rest with the op after. The two need not be
/// neighbours in the text, which may have scopes and the other core's ops between them.
void ChangeWriter::insertBetween(Operation *previous, Operation *next, ArrayRef<Operation *> ops) {
  size_t early = next ? 0 : ops.size();
  for (auto [position, op] : llvm::enumerate(ops))
    if (previous && op->getLoc() == previous->getLoc() && isa<SetFlagOp, SyncBlockSetOp>(op))
      early = std::max(early, position + 1);
  hasFailed |= early && !previous;
  if (early && previous)
    splices.insertAfter(textOf(*index.find(previous)), print(ops.take_front(early)));
  if (early < ops.size())
    splices.insertBefore(textOf(*index.find(next)), print(ops.drop_front(early)));
}

void ChangeWriter::insertWanted(Block &block) {
  Operation *previous = nullptr;
  SmallVector<Operation *> run;
  for (Operation &op : block) {
    if (wanted.contains(&op)) {
      run.push_back(&op);
      continue;
    }
    for (Region &region : op.getRegions())
      for (Block &inner : region)
        insertWanted(inner);
    if (!isNew(&op) && index.find(&op))
      insertBetween(std::exchange(previous, &op), &op, std::exchange(run, {}));
  }
  insertBetween(previous, nullptr, run);
}

void ChangeWriter::rewriteSlots(Operation *product) {
  SmallVector<std::string> names =
      llvm::map_to_vector(slotsOf(product), [&](Value slot) { return nameOf(slot); });
  std::string clause;
  if (!names.empty())
    clause = (kSyncArgs + "(" + llvm::join(names, ", ") + " : " +
              llvm::join(SmallVector<StringRef>(names.size(), "i64"), ", ") + ")")
                 .str();
  StringRef whole = textOf(*index.find(product));
  if (StringRef old = findClause(whole, kSyncArgs); !old.empty())
    return splices.replace(old, clause);
  for (StringRef keyword : {"ping_pong_signal", "outs"})
    if (StringRef before = findClause(whole, keyword); !before.empty())
      return splices.replace(before.take_back(0), " " + clause);
  hasFailed = true;
}

} // namespace

struct TextEditor::Impl {
  /// Tells slots apart across a copy of the function. A constant is its value, whatever its name.
  std::vector<std::string> describeSlots(Operation *op) const;

  const Input &input;
  TextIndex index;
  OwningOpRef<ModuleOp> module;
  /// As they were read.
  llvm::SetVector<const Entry *> syncOps;
  DenseMap<const Entry *, std::vector<std::string>> slots;
};

std::vector<std::string> TextEditor::Impl::describeSlots(Operation *op) const {
  std::vector<std::string> described;
  for (Value slot : slotsOf(op)) {
    std::optional<int64_t> constant = getConstantIntValue(slot);
    bool isRead = !slot.getDefiningOp() || !isNew(slot.getDefiningOp());
    described.push_back(constant ? std::to_string(*constant) : isRead ? index.nameOf(slot) : "new");
  }
  return described;
}

TextEditor::TextEditor(const Input &input, StringRef stageName, MLIRContext &context)
    : impl(std::make_unique<Impl>(input)) {
  if (!input.text().empty())
    impl->module = input.read(stageName, context, {.index = &impl->index}).module;
}

void TextEditor::startRecording() {
  module().walk([&](Operation *op) {
    op->setAttr(kWasRead, UnitAttr::get(op->getContext()));
    const Entry *entry = impl->index.find(op);
    if (entry && isPipeSync(op))
      impl->syncOps.insert(entry);
    if (entry && isa<DataOp>(op))
      impl->slots[entry] = impl->describeSlots(op);
  });
}

bool TextEditor::wasRead(Operation *op) { return !isNew(op); }

TextEditor::~TextEditor() = default;

ModuleOp TextEditor::module() const { return *impl->module; }

std::optional<SyncChanges> TextEditor::changes() const {
  SyncChanges changes;
  ChangeWriter writer(impl->input, impl->index, module());
  DenseSet<const Entry *> kept;
  module().walk([&](Operation *op) {
    if (isNew(op)) {
      if (isPipeSync(op) || isCrossCoreSync(op))
        writer.want(changes.added.emplace_back(op));
      return;
    }
    const Entry *entry = impl->index.find(op);
    kept.insert(entry);
    if (entry && isa<DataOp>(op) && impl->slots.lookup(entry) != impl->describeSlots(op))
      writer.wantDefinitions(slotsOf(changes.changed.emplace_back(op)));
  });
  writer.insertWanted(*module().getBody());
  for (Operation *product : changes.changed)
    writer.rewriteSlots(product);
  for (const Entry *entry : impl->syncOps) {
    if (!kept.contains(entry)) {
      writer.erase(*entry);
      ++changes.removed;
    }
  }
  std::optional<std::vector<Edit>> edits = writer.finish();
  if (!edits)
    return std::nullopt;
  changes.edits = std::move(*edits);
  return changes;
}

} // namespace hivm
