// The frame of a function's lowering: the map from source values, words, and runtime calls.

#include "FunctionLowering.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/Iterators.h"

using namespace mlir;

namespace hivm::lowering {

SmallVector<Word> Descriptor::words() const {
  SmallVector<Word> all = {handle, base, offset};
  all.append(sizes);
  all.append(strides);
  return all;
}

Descriptor Descriptor::fromWords(ArrayRef<Word> words) {
  size_t rank = (words.size() - rt::kViewHeaderWords) / 2;
  Descriptor descriptor{words[0], words[1], words[2]};
  llvm::append_range(descriptor.sizes, words.slice(rt::kViewHeaderWords, rank));
  llvm::append_range(descriptor.strides, words.take_back(rank));
  return descriptor;
}

/// A descriptor's words as far as its type fixes them, and `kDynamic` for the rest.
static SmallVector<int64_t> staticWords(MemRefType type) {
  SmallVector<int64_t> strides;
  int64_t offset;
  if (failed(type.getStridesAndOffset(strides, offset))) {
    strides.assign(type.getRank(), ShapedType::kDynamic);
    offset = ShapedType::kDynamic;
  }
  SmallVector<int64_t> words = {ShapedType::kDynamic, ShapedType::kDynamic, offset};
  llvm::append_range(words, type.getShape());
  words.append(strides);
  return words;
}

FunctionLowering::FunctionLowering(ModuleLowering &module, func::FuncOp source)
    : module(module), source(source), builder(source.getLoc(), source.getContext()) {}

void FunctionLowering::run(func::FuncOp target) {
  entryBlock = target.addEntryBlock();
  target.setType(
      builder.getFunctionType(target.getArgumentTypes(), flattenTypes(source.getResultTypes())));
  builder.setInsertionPointToEnd(entryBlock);
  lowerArguments(entryBlock->getArgument(0));
  blocks[&source.front()] = entryBlock;
  lowerRegion(source.getBody(), target.getBody());
  if (spillArea)
    spillArea.getDefiningOp<LLVM::AllocaOp>().setElemType(
        LLVM::LLVMArrayType::get(builder.getI64Type(), spillWords));

  // Descriptors are built whole, but most uses want only a few of their words.
  target.walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (!op->getNumRegions() && isOpTriviallyDead(op))
      op->erase();
  });
}

void FunctionLowering::lowerArguments(Value words) {
  unsigned next = 0;
  auto load = [&](unsigned index) -> Value {
    return LLVM::LoadOp::create(builder, builder.getI64Type(), wordAddress(words, index));
  };
  for (Value argument : source.getArguments()) {
    auto type = dyn_cast<MemRefType>(argument.getType());
    if (!type) {
      mapWord(argument, load(next++));
      continue;
    }
    SmallVector<Word> all;
    for (int64_t fixed : staticWords(type)) {
      all.push_back(ShapedType::isDynamic(fixed) ? Word(load(next)) : Word(fixed));
      ++next;
    }
    map(argument, Descriptor::fromWords(all));
  }
}

void FunctionLowering::lowerOp(Operation *op) {
  auto isModelled = [](Type type) {
    auto memref = dyn_cast<MemRefType>(type);
    return !memref || (memref.isStrided() && elementTypeOf(memref.getElementType()));
  };
  if (!llvm::all_of(op->getResultTypes(), isModelled))
    return giveUp(op, "the element type or layout of its result is not modelled");
  if (!lowerControlFlow(op) && !lowerSync(op) && !lowerIssue(op) && !lowerView(op) &&
      !lowerMemory(op) && !lowerScalar(op))
    giveUp(op, "the op is not modelled");
}

void FunctionLowering::callGiveUp(Operation *op, const Twine &reason) {
  rt::SiteId site = module.addSite(op);
  module.sites[site].attributes["reason"] =
      ("cannot run " + op->getName().getStringRef() + ": " + reason).str();
  stopAt(site);
}

void FunctionLowering::giveUpIf(Value condition, Operation *op, const Twine &reason) {
  auto branch = scf::IfOp::create(builder, condition);
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToStart(branch.thenBlock());
  callGiveUp(op, reason);
}

void FunctionLowering::stopAt(rt::SiteId site) { call(Runtime::give_up, {Word(site)}); }

void FunctionLowering::giveUp(Operation *op, const Twine &reason) {
  callGiveUp(op, reason);
  for (Value result : op->getResults())
    mapArbitrary(result);
}

//===----------------------------------------------------------------------===//
// Values
//===----------------------------------------------------------------------===//

Type FunctionLowering::lowerType(Type type) {
  if (type.isF16() || type.isBF16() || type.isF32() || type.isF64())
    return type;
  // The narrow floats only pass through. What has no form at all is never computed with.
  if (type.isIntOrFloat() && type.getIntOrFloatBitWidth() - 1 < 64)
    return builder.getIntegerType(type.getIntOrFloatBitWidth());
  return builder.getI64Type();
}

void FunctionLowering::mapArbitrary(Value source) {
  if (auto type = dyn_cast<MemRefType>(source.getType()))
    map(source, Descriptor::fromWords(SmallVector<Word>(staticWords(type).size(), Word(-1))));
  else
    map(source, constant(builder.getZeroAttr(lowerType(source.getType()))));
}

Value FunctionLowering::constant(TypedAttr value) {
  Value &known = constants[value];
  if (!known) {
    auto atEntry = OpBuilder::atBlockBegin(entryBlock);
    known = arith::ConstantOp::create(atEntry, source.getLoc(), value);
  }
  return known;
}

/// The bits of a constant integer or float.
static std::optional<APInt> constantBits(Value value) {
  auto op = value.getDefiningOp<arith::ConstantOp>();
  if (auto integer = op ? dyn_cast<IntegerAttr>(op.getValue()) : nullptr)
    return integer.getValue();
  if (auto real = op ? dyn_cast<FloatAttr>(op.getValue()) : nullptr)
    return real.getValue().bitcastToAPInt();
  return std::nullopt;
}

Value FunctionLowering::scalar(Value source) {
  if (Value known = scalars.lookup(source))
    return known;
  Type type = lowerType(source.getType());
  std::optional<APInt> bits = constantBits(source);
  if (!bits)
    return constant(builder.getZeroAttr(type));
  if (auto real = dyn_cast<FloatType>(type))
    return constant(builder.getFloatAttr(type, APFloat(real.getFloatSemantics(), *bits)));
  return constant(builder.getIntegerAttr(type, bits->sextOrTrunc(type.getIntOrFloatBitWidth())));
}

static bool extendsSign(Type type) {
  return type.isIntOrIndex() && !type.isUnsignedInteger() && !type.isInteger(1);
}

Word FunctionLowering::word(Value source) {
  Value value = scalars.lookup(source);
  if (std::optional<APInt> bits = constantBits(value ? value : source))
    return (extendsSign(source.getType()) ? bits->sextOrTrunc(64) : bits->zextOrTrunc(64))
        .getSExtValue();
  value = scalar(source);
  unsigned width = value.getType().getIntOrFloatBitWidth();
  if (isa<FloatType>(value.getType()))
    value = arith::BitcastOp::create(builder, builder.getIntegerType(width), value);
  if (width == 64)
    return value;
  if (extendsSign(source.getType()))
    return Value(arith::ExtSIOp::create(builder, builder.getI64Type(), value));
  return Value(arith::ExtUIOp::create(builder, builder.getI64Type(), value));
}

Word FunctionLowering::word(OpFoldResult source) {
  if (auto value = dyn_cast<Value>(source))
    return word(value);
  return cast<IntegerAttr>(cast<Attribute>(source)).getValue().sextOrTrunc(64).getSExtValue();
}

void FunctionLowering::mapWord(Value source, Word word) {
  Type type = lowerType(source.getType());
  unsigned width = type.getIntOrFloatBitWidth();
  Value value = materialize(word);
  if (width < 64)
    value = arith::TruncIOp::create(builder, builder.getIntegerType(width), value);
  if (isa<FloatType>(type))
    value = arith::BitcastOp::create(builder, type, value);
  map(source, value);
}

Descriptor FunctionLowering::descriptor(Value source) {
  if (!descriptors.contains(source))
    mapArbitrary(source);
  return descriptors.lookup(source);
}

void FunctionLowering::flattenType(Type type, SmallVectorImpl<Type> &types) {
  if (auto memref = dyn_cast<MemRefType>(type))
    types.append(llvm::count_if(staticWords(memref), ShapedType::isDynamic), builder.getI64Type());
  else
    types.push_back(lowerType(type));
}

void FunctionLowering::flatten(Value source, SmallVectorImpl<Value> &values) {
  auto type = dyn_cast<MemRefType>(source.getType());
  if (!type)
    return values.push_back(scalar(source));
  for (auto [fixed, word] : llvm::zip_equal(staticWords(type), descriptor(source).words()))
    if (ShapedType::isDynamic(fixed))
      values.push_back(materialize(word));
}

void FunctionLowering::unflatten(Value source, ValueRange &values) {
  auto take = [&] { return std::exchange(values, values.drop_front()).front(); };
  auto type = dyn_cast<MemRefType>(source.getType());
  if (!type)
    return map(source, take());
  SmallVector<Word> words;
  for (int64_t fixed : staticWords(type))
    words.push_back(ShapedType::isDynamic(fixed) ? Word(take()) : Word(fixed));
  map(source, Descriptor::fromWords(words));
}

SmallVector<Type> FunctionLowering::flattenTypes(TypeRange types) {
  SmallVector<Type> flat;
  for (Type type : types)
    flattenType(type, flat);
  return flat;
}

SmallVector<Value> FunctionLowering::flattenValues(ValueRange values) {
  SmallVector<Value> flat;
  for (Value value : values)
    flatten(value, flat);
  return flat;
}

void FunctionLowering::unflattenValues(ValueRange sources, ValueRange values) {
  for (Value source : sources)
    unflatten(source, values);
}

//===----------------------------------------------------------------------===//
// Words. Their arithmetic wraps, as the compiled code's does.
//===----------------------------------------------------------------------===//

Value FunctionLowering::materialize(Word word) {
  return word.value ? word.value : constant(builder.getI64IntegerAttr(word.constant));
}

Word FunctionLowering::add(Word a, Word b) {
  if (a.isConstant() && b.isConstant())
    return int64_t(uint64_t(a.constant) + uint64_t(b.constant));
  if (a.is(0) || b.is(0))
    return a.is(0) ? b : a;
  return Value(arith::AddIOp::create(builder, materialize(a), materialize(b)));
}

Word FunctionLowering::multiply(Word a, Word b) {
  if (a.isConstant() && b.isConstant())
    return int64_t(uint64_t(a.constant) * uint64_t(b.constant));
  if (a.is(0) || b.is(1))
    return a;
  if (b.is(0) || a.is(1))
    return b;
  return Value(arith::MulIOp::create(builder, materialize(a), materialize(b)));
}

Word FunctionLowering::select(Value condition, Word a, Word b) {
  if (a.value == b.value && a.constant == b.constant)
    return a;
  return Value(arith::SelectOp::create(builder, condition, materialize(a), materialize(b)));
}

Word FunctionLowering::linearize(const Descriptor &memref, ValueRange indices) {
  Word offset = memref.offset;
  for (auto [index, stride] : llvm::zip(indices, memref.strides))
    offset = add(offset, multiply(word(index), stride));
  return offset;
}

//===----------------------------------------------------------------------===//
// Calls
//===----------------------------------------------------------------------===//

Value FunctionLowering::allocateStack(unsigned words) {
  Value one = materialize(1);
  OpBuilder atEntry(builder.getContext());
  atEntry.setInsertionPointAfterValue(one);
  return LLVM::AllocaOp::create(atEntry, source.getLoc(), entryBlock->getArgument(0).getType(),
                                LLVM::LLVMArrayType::get(builder.getI64Type(), words), one,
                                /*alignment=*/16);
}

Value FunctionLowering::wordAddress(Value words, unsigned index) {
  if (index == 0)
    return words;
  return LLVM::GEPOp::create(builder, words.getType(), builder.getI64Type(), words,
                             ArrayRef<LLVM::GEPArg>{int32_t(index)});
}

Value FunctionLowering::spill(ArrayRef<Word> words) {
  if (!spillArea)
    spillArea = allocateStack(1);
  spillWords = std::max<unsigned>({spillWords, unsigned(words.size()), 1});
  for (auto [index, word] : llvm::enumerate(words))
    LLVM::StoreOp::create(builder, materialize(word), wordAddress(spillArea, index));
  return spillArea;
}

Value FunctionLowering::call(Runtime function, ArrayRef<Word> arguments) {
  auto values = llvm::map_to_vector(arguments, [&](Word word) { return materialize(word); });
  auto op = func::CallOp::create(builder, module.declare(function), values);
  return op.getNumResults() ? op.getResult(0) : nullptr;
}

} // namespace hivm::lowering
