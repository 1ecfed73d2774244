// Each struct of the ABI is a row of words, in the order of its fields.

#include "Tables.h"

#include "Marks.h"
#include "hivm/CC/ABI.h"

#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace hivm::cc {

uint64_t numberIn(Attribute attribute) {
  uint64_t number = 0;
  return attribute.getValueAsString().getAsInteger(10, number) ? 0 : number;
}

Error errorAt(const DILocation *location, const Twine &message) {
  if (!location)
    return createStringError("hivm-cc: error: " + message);
  return createStringError(location->getFilename() + ":" + Twine(location->getLine()) + ":" +
                           Twine(std::max(1u, location->getColumn())) + ": error: " + message);
}

Error errorAt(const Function &function, const Twine &message) {
  DISubprogram *scope = function.getSubprogram();
  return errorAt(scope ? DILocation::get(scope->getContext(), scope->getLine(), 0, scope) : nullptr,
                 message);
}

Error errorAt(const GlobalVariable &onChip, const Twine &message) {
  auto text = [&](StringRef mark) { return onChip.getAttribute(mark).getValueAsString(); };
  return createStringError(text(marks::kFile) + ":" + text(marks::kLine) + ":" +
                           text(marks::kColumn) + ": error: " + message);
}

CallInst *callRuntime(IRBuilderBase &builder, StringRef name, ArrayRef<Value *> arguments,
                      Type *result) {
  auto types = to_vector(map_range(arguments, [](Value *value) { return value->getType(); }));
  auto *type = FunctionType::get(result ? result : builder.getVoidTy(), types, false);
  CallInst *call = builder.CreateCall(
      builder.GetInsertBlock()->getModule()->getOrInsertFunction(name, type), arguments);
  call->setDoesNotThrow();
  return call;
}

Constant *runningCore(Module &module) {
  return module.getOrInsertGlobal(
      "__hivm_core",
      ArrayType::get(Type::getInt64Ty(module.getContext()), sizeof(RunningCore) / 8));
}

Tables::Tables(Module &module) : module(module) {
  for (const Function &function : module)
    if (function.getSubprogram() && function.hasFnAttribute(marks::kFlags))
      functionFlags[function.getSubprogram()] = numberIn(function.getFnAttribute(marks::kFlags));
}

Constant *Tables::word(uint64_t value) const {
  return ConstantInt::get(Type::getInt64Ty(module.getContext()), value);
}

Constant *Tables::null() const {
  return ConstantPointerNull::get(PointerType::getUnqual(module.getContext()));
}

static Constant *addConstant(Module &module, Constant *value) {
  return new GlobalVariable(module, value->getType(), true, GlobalValue::PrivateLinkage, value,
                            "hivm");
}

Constant *Tables::string(StringRef text) {
  Constant *&known = strings[text];
  if (!known)
    known = addConstant(module, ConstantDataArray::getString(module.getContext(), text));
  return known;
}

Constant *Tables::record(ArrayRef<Constant *> words) {
  return addConstant(module, ConstantStruct::getAnon(words));
}

/// The program may run in any folder.
static SmallString<128> absolutePath(StringRef folder, StringRef file) {
  SmallString<128> path(sys::path::is_absolute(file) ? "" : folder);
  sys::path::append(path, file);
  std::ignore = sys::fs::make_absolute(path);
  sys::path::remove_dots(path);
  return path;
}

Constant *Tables::line(const DILocation *location, uint64_t flags) {
  if (!location)
    return null();
  if (Constant *known = lines.lookup({location, flags}))
    return known;
  const DISubprogram *function = location->getScope()->getSubprogram();
  StringRef name = function->getName();
  if (!name.starts_with("operator"))
    name = name.take_until([](char letter) { return letter == '<'; });
  uint64_t own =
      functionFlags.lookup(function) | (location->getLine() ? 0 : uint64_t(Line::InHeader));
  Constant *made = record({string(absolutePath(location->getDirectory(), location->getFilename())),
                           string(name), word(location->getLine()), word(location->getColumn()),
                           word(flags | own), line(location->getInlinedAt())});
  return lines[{location, flags}] = made;
}

Constant *Tables::array(const GlobalVariable &variable) {
  auto text = [&](StringRef mark) { return variable.getAttribute(mark).getValueAsString(); };
  Constant *declared =
      record({string(absolutePath("", text(marks::kFile))), string(""),
              word(numberIn(variable.getAttribute(marks::kLine))),
              word(numberIn(variable.getAttribute(marks::kColumn))), word(0), null()});
  Type *type = variable.getValueType();
  uint64_t bytes =
      type->isSized() ? module.getDataLayout().getTypeAllocSize(type).getFixedValue() : 0;
  return record({string((text(marks::kFile) + ":" + variable.getName()).str()),
                 string(text(marks::kName)), word(variable.getAddressSpace()), word(bytes),
                 declared});
}

} // namespace hivm::cc
