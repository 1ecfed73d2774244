// The differences in spelling between the vendor's patched MLIR 19 and ours.

#include "Differences.h"

#include "Text.h"
#include "hivm/Dialect/HIVM/VectorOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/OpImplementation.h"

using namespace mlir;

namespace hivm::syntax {
namespace {

constexpr StringLiteral kPrefix = "mlir19.";
constexpr StringLiteral kSystemSpec = "#dlti.target_system_spec<";
constexpr StringLiteral kAssume = "llvm.intr.assume";
constexpr StringLiteral kHIVM = "hivm.hir.";
constexpr StringLiteral kSegments = "operandSegmentSizes";

/// Ops that MLIR has since removed.
constexpr StringLiteral kSplat = "vector.splat", kExtract = "vector.extractelement",
                        kInsert = "vector.insertelement";

/// Properties that were `[1, 2]` and are now `array<i64: 1, 2>`.
StringRef arrayProperty(StringRef op) {
  return llvm::StringSwitch<StringRef>(op)
      .Case("vector.constant_mask", "mask_dim_sizes")
      .Case("vector.multi_reduction", "reduction_dims")
      .Case("vector.shuffle", "mask")
      .Default("");
}

/// The name of the op that a stand-in stands for.
StringRef realName(OperationName name) { return name.getStringRef().drop_front(kPrefix.size()); }

/// Parses `%x : vector<..>`, `%v[%i : i32] : vector<..>` or `%x, %v[%i : i32] : vector<..>`.
ParseResult parseRemovedOp(OpAsmParser &parser, OperationState &state) {
  StringRef name = realName(state.name);
  SMLoc start = parser.getCurrentLocation();
  SmallVector<OpAsmParser::UnresolvedOperand> operands;
  SmallVector<Type> position;
  VectorType vector;
  auto parsePosition = [&] {
    return failure(parser.parseOperand(operands.emplace_back()) ||
                   parser.parseColonType(position.emplace_back()));
  };
  if (parser.parseOperandList(operands) ||
      parser.parseCommaSeparatedList(AsmParser::Delimiter::OptionalSquare, parsePosition) ||
      parser.parseOptionalAttrDict(state.attributes) || parser.parseColonType(vector))
    return failure();

  SmallVector<Type> types;
  if (name != kExtract)
    types.push_back(vector.getElementType());
  if (name != kSplat)
    types.push_back(vector);
  types.append(position);
  state.addTypes(name == kExtract ? vector.getElementType() : vector);
  return parser.resolveOperands(operands, types, start, state.operands);
}

/// Holds the stand-ins. It defines no ops, so MLIR keeps their properties as a dictionary.
class StandInDialect : public Dialect {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(StandInDialect)

  explicit StandInDialect(MLIRContext *context)
      : Dialect(getDialectNamespace(), context, TypeID::get<StandInDialect>()) {
    allowUnknownOperations();
  }
  static StringRef getDialectNamespace() { return kPrefix.drop_back(); }
  std::optional<ParseOpHook> getParseOperationHook(StringRef) const override {
    return ParseOpHook(parseRemovedOp);
  }
};

/// The length of `rest` up to the `>` that closes its first `<`, or up to the end of the line.
size_t angleLength(StringRef rest) {
  int depth = 0;
  size_t i = 0;
  while (i < rest.size() && rest[i] != '\n') {
    depth += rest[i] == '<';
    if (rest[i] == '>' && --depth == 0)
      return i + 1;
    i += std::max<size_t>(literalLength(rest.substr(i)), 1);
  }
  return i;
}

/// In `#dlti.target_system_spec<"NPU" : ...>`, swaps what follows each device's name.
size_t swapDeviceSeparator(StringRef rest, std::string &out, char from, char to) {
  out = rest.take_front(angleLength(rest));
  for (size_t i = kSystemSpec.size(); i < out.size();) {
    StringRef tail = StringRef(out).substr(i);
    if (tail.front() == from)
      out[i] = to;
    i += tail.front() == '<' ? angleLength(tail) : std::max<size_t>(literalLength(tail), 1);
  }
  return out.size();
}

/// The vendor's vector type can say where its lanes sit in a register, which changes no value.
size_t dropVectorLayout(StringRef rest, std::string &out) {
  StringRef shape = rest.take_front(64).take_until([](char c) { return c == ',' || c == '>'; });
  if (shape.contains('\n') || !rest.drop_front(shape.size()).starts_with(", #ave."))
    return 0;
  out = (shape + ">").str();
  out.resize(angleLength(rest), ' ');
  return out.size();
}

/// The vendor's `load_scalar` writes the type `!llvm.ptr<1>` as `<1>`.
size_t namePointerType(StringRef rest, std::string &out) {
  StringRef line = rest.take_front(256).split('\n').first;
  size_t at = line.find(" : <");
  if (at == StringRef::npos)
    return 0;
  out = (line.take_front(at) + " : !llvm.ptr<").str();
  return at + 4;
}

/// Keywords and ops that earlier builds spelt differently.
size_t renameOlderWord(StringRef rest, std::string &out) {
  StringRef word = rest.take_while(isNameChar);
  out = llvm::StringSwitch<StringRef>(word)
            .Case("syn_instr_mode", "sync_instr_mode")
            .Case("hivm.hir.init_print", "hivm.hir.init_debug")
            .Case("hivm.hir.finish_print", "hivm.hir.finish_debug")
            .Default("");
  return out.empty() ? 0 : word.size();
}

/// Where later builds have a product's `ping_pong_signal` among its groups of operands, and how
/// many groups they have. We have it last.
std::optional<std::pair<size_t, size_t>> placeOfSignal(StringRef name) {
  if (name == "hivm.hir.mmadL1" || name == "hivm.hir.batchMmadL1")
    return std::pair(6, 11);
  if (name == "hivm.hir.mmadmxL1")
    return std::pair(8, 12);
  return std::nullopt;
}

/// Moves a group of operands from index `from` to index `to`, of which one is the last. The groups
/// before the other have one operand each.
void moveGroup(SmallVectorImpl<Value> &operands, NamedAttrList &attributes, size_t from,
               size_t to) {
  auto given = cast<DenseI32ArrayAttr>(attributes.get(kSegments));
  SmallVector<int32_t> sizes(given.asArrayRef());
  size_t first = std::min(from, to), count = sizes[from];
  std::rotate(sizes.begin() + first, from < to ? sizes.begin() + first + 1 : sizes.end() - 1,
              sizes.end());
  std::rotate(operands.begin() + first,
              from < to ? operands.begin() + first + count : operands.end() - count,
              operands.end());
  attributes.set(kSegments, DenseI32ArrayAttr::get(given.getContext(), sizes));
}

void upgradeSignal(StringRef name, SmallVectorImpl<Value> &operands, NamedAttrList &properties) {
  auto place = placeOfSignal(name);
  auto sizes = dyn_cast_or_null<DenseI32ArrayAttr>(properties.get(kSegments));
  if (!place || !sizes || size_t(sizes.size()) != place->second || operands.size() <= place->first)
    return;
  // In our own order, the sum stands there.
  auto type = dyn_cast<MemRefType>(operands[place->first].getType());
  if (sizes[place->first] == 0 || (sizes[place->first] == 1 && type && type.getRank() == 0))
    moveGroup(operands, properties, place->first, place->second - 1);
}

/// Replaces `op` by one of another name, with the same results and regions.
Operation *recreate(Operation *op, StringRef name, ValueRange operands,
                    ArrayRef<NamedAttribute> attributes) {
  op->getContext()->getOrLoadDialect(name.split('.').first);
  OperationState state(op->getLoc(), name, operands, op->getResultTypes(), attributes,
                       op->getSuccessors());
  for (Region &region : op->getRegions())
    state.addRegion()->takeBody(region);
  Operation *replacement = OpBuilder(op).create(state);
  op->replaceAllUsesWith(replacement);
  op->erase();
  return replacement;
}

/// MLIR silently drops a property that an op lacks, though it may change the result. This keeps it
/// as an attribute, as the custom form would.
LogicalResult setProperties(Operation *op, NamedAttrList properties) {
  if (!op->isRegistered() || !op->getPropertiesStorage()) {
    op->setDiscardableAttrs(properties);
    return success();
  }
  for (NamedAttribute property : properties)
    if (!op->getInherentAttr(property.getName()))
      op->setDiscardableAttr(property.getName(), property.getValue());
  return op->setPropertiesFromAttribute(properties.getDictionary(op->getContext()), [&] {
    return emitError(op->getLoc()) << "'" << op->getName() << "' op has invalid properties: ";
  });
}

LogicalResult upgradeStandIn(Operation *op) {
  StringRef name = realName(op->getName());
  OpBuilder builder(op);
  SmallVector<Value> operands = op->getOperands();
  NamedAttrList properties = op->getAttrDictionary();
  if (auto given = dyn_cast_or_null<DictionaryAttr>(op->getPropertiesAsAttribute()))
    for (NamedAttribute property : given)
      properties.set(property.getName(), property.getValue());

  if (name == kAssume) {
    properties.set("op_bundle_sizes", builder.getDenseI32ArrayAttr({}));
  } else if (name == kSplat) {
    name = "vector.broadcast";
  } else if (name == kExtract || name == kInsert) {
    SmallVector<int64_t> position;
    if (operands.size() > (name == kInsert ? 2 : 1)) {
      position.push_back(ShapedType::kDynamic);
      op->getContext()->loadDialect<arith::ArithDialect>();
      if (Value &index = operands.back(); !index.getType().isIndex())
        index = arith::IndexCastOp::create(builder, op->getLoc(), builder.getIndexType(), index);
    }
    properties.set("static_position", builder.getDenseI64ArrayAttr(position));
    name.consume_back("element");
  } else if (name == "hivm.hir.mmadmxL1" && !properties.get(kSegments)) {
    // In the vendor's release it has no optional operands.
    properties.set(kSegments, builder.getDenseI32ArrayAttr(SmallVector<int>(operands.size(), 1)));
  } else if (name == "hivm.hir.fixpipe" && properties.erase("enable_nz2nd")) {
    op->getContext()->loadDialect<HIVMDialect>();
    properties.set("dma_mode", builder.getAttr<DmaModeAttr>(DmaMode::nz2nd));
  } else if (auto array = dyn_cast_or_null<ArrayAttr>(properties.get(arrayProperty(name)))) {
    SmallVector<int64_t> values;
    for (Attribute element : array) {
      auto integer = dyn_cast<IntegerAttr>(element);
      if (!integer || integer.getValue().getBitWidth() > 64)
        return emitError(op->getLoc()) << "'" << name << "' op expects integers in " << array;
      values.push_back(integer.getValue().getSExtValue());
    }
    properties.set(arrayProperty(name), builder.getDenseI64ArrayAttr(values));
  }
  upgradeSignal(name, operands, properties);
  return setProperties(recreate(op, name, operands, {}), properties);
}

/// Whether the vendor's op lacks the last of our groups of operands.
bool lacksLastGroup(StringRef name, Arch arch) {
  static constexpr StringLiteral kWithoutTemporary[] = {
      "vatan",  "vcmp",   "vcos",    "verf",      "vexp2",  "vexpm1", "vilogb",
      "visinf", "visnan", "vldexp",  "vlog10",    "vlog1p", "vlog2",  "vmod",
      "vmodui", "vsin",   "vmulext", "vmulextui", "vtan",   "vtanh"};
  return name.consume_front(kHIVM) &&
         (llvm::is_contained(kWithoutTemporary, name) ||
          (arch == Arch::Dav3510 && (name == "vreduce" || name == "custom_macro")));
}

/// Whether the custom form of the vendor's op has no place for `property`.
bool lacksClause(StringRef name, StringRef property, Arch arch) {
  static constexpr StringLiteral kBoth[] = {"custom.arg_attrs",     "custom_macro.arg_attrs",
                                            "mmadmxL1.a_transpose", "mmadmxL1.b_transpose",
                                            "sync_block.cube_pipe", "sync_block.vector_pipe",
                                            "vshr.is_signed"};
  static constexpr StringLiteral k2201[] = {
      "load.eviction_policy", "vcmp.is_signed", "vdiv.isHP",      "vdiv.isSigned",
      "vgather.gather_axis",  "vmax.is_signed", "vmin.is_signed", "vreduce.unsigned_src"};
  static constexpr StringLiteral k3510[] = {"copy.collapse_reassociation", "vshr.broadcast",
                                            "vshr.transpose", "vtranspose.disable_align"};
  if (!name.consume_front(kHIVM))
    return false;
  auto matches = [&](StringRef entry) { return entry.split('.') == std::pair(name, property); };
  return llvm::any_of(kBoth, matches) ||
         (arch == Arch::Dav2201 ? llvm::any_of(k2201, matches) : llvm::any_of(k3510, matches));
}

/// The attributes of `op`, without the properties that have their default value.
NamedAttrList getStatedAttrs(Operation *op) {
  NamedAttrList stated = op->getAttrDictionary();
  OwningOpRef<Operation *> blank = Operation::create(OperationState(op->getLoc(), op->getName()));
  for (NamedAttribute standard : blank->getAttrDictionary())
    if (standard.getName() != kSegments && stated.get(standard.getName()) == standard.getValue())
      stated.erase(standard.getName());
  return stated;
}

/// One build tells ties apart by the kind, and the other by `tie_break_left`.
void downgrade(VReduceOp op, Arch arch) {
  StringRef kind = stringifyEnum(op.getArith());
  if (kind.contains("_with_index")) {
    bool left = kind.consume_back("_left") ||
                (!kind.consume_back("_right") && op.getTieBreakLeft().value_or(true));
    StringRef suffix = arch == Arch::Dav3510 ? "" : left ? "_left" : "_right";
    op.setArith(*symbolizeReduceKind((kind + suffix).str()));
    op.setTieBreakLeft(left);
  }
  bool isUnsigned = op.getUnsignedSrc().value_or(false);
  op.setUnsignedSrc(isUnsigned);
  if (arch == Arch::Dav2201) {
    op.removeTieBreakLeftAttr();
    if (!isUnsigned)
      op.removeUnsignedSrcAttr();
  }
}

/// Replaces `op` by a stand-in that has only attributes. The vendor's parser takes from them the
/// properties that its op has, and keeps the rest, which it would drop from `<{...}>`.
void replaceByStandIn(Operation *op, NamedAttrList attributes, Arch arch) {
  Builder builder(op->getContext());
  StringRef name = op->getName().getStringRef();
  SmallVector<Value> operands = op->getOperands();
  auto signal = placeOfSignal(name);
  attributes.erase("op_bundle_sizes");
  if (auto array = dyn_cast_or_null<DenseI64ArrayAttr>(attributes.get(arrayProperty(name))))
    attributes.set(arrayProperty(name), builder.getI64ArrayAttr(array.asArrayRef()));
  if (auto sizes = dyn_cast_or_null<DenseI32ArrayAttr>(attributes.get(kSegments));
      sizes && (signal || lacksLastGroup(name, arch)) && sizes.asArrayRef().back() == 0)
    attributes.set(kSegments, builder.getDenseI32ArrayAttr(sizes.asArrayRef().drop_back()));
  else if (signal)
    moveGroup(operands, attributes, signal->second - 1, signal->first);
  op->getContext()->loadDialect<StandInDialect>();
  recreate(op, (kPrefix + name).str(), operands, attributes);
}

/// Whether the generic form of an op may differ.
bool needsStandIn(StringRef name) {
  return name.starts_with(kHIVM) || name == "annotation.mark" || name == kAssume ||
         !arrayProperty(name).empty();
}

} // namespace

void registerStandInDialect(DialectRegistry &registry) { registry.insert<StandInDialect>(); }

std::string upgradeText(StringRef text) {
  return rewriteTokens(text, [&](StringRef rest, std::string &out) -> size_t {
    if (rest.starts_with(kSystemSpec))
      return swapDeviceSeparator(rest, out, ':', '=');
    if (rest.starts_with("vector<"))
      return dropVectorLayout(rest, out);
    if (rest.starts_with("hivm.hir.load_scalar"))
      return namePointerType(rest, out);
    if (size_t length = renameOlderWord(rest, out))
      return length;
    StringRef quote = rest.front() == '"' ? "\"" : "";
    if (quote.empty() && !rest.starts_with("vector."))
      return 0;
    StringRef name = rest.drop_front(quote.size()).take_while(isNameChar);
    bool generic = !quote.empty() && rest.substr(1 + name.size()).starts_with("\"(");
    bool removed = name == kSplat || name == kExtract || name == kInsert;
    if (!(generic && (removed || needsStandIn(name))) && !(quote.empty() && removed))
      return 0;
    out = (quote + kPrefix + name + quote).str();
    return name.size() + 2 * quote.size();
  });
}

LogicalResult upgradeOps(ModuleOp module) {
  WalkResult result = module.walk([](Operation *op) -> WalkResult {
    if (!op->isRegistered() && op->getName().getStringRef().starts_with(kPrefix))
      return upgradeStandIn(op);
    return success();
  });
  return failure(result.wasInterrupted());
}

void downgradeOps(ModuleOp module, Arch arch, bool genericForm) {
  Builder builder(module.getContext());
  module.walk([&](Operation *op) {
    StringRef name = op->getName().getStringRef();
    // The custom form leaves out a default value, and the generic form only a null one.
    auto omit = [&](StringRef property, Attribute defaultValue) {
      op->setInherentAttr(builder.getStringAttr(property), genericForm ? nullptr : defaultValue);
    };
    if (isa<arith::TruncIOp>(op))
      omit("overflowFlags",
           builder.getAttr<arith::IntegerOverflowFlagsAttr>(arith::IntegerOverflowFlags::none));
    // Each of the vendor's builds lacks something that the other has.
    if (name == "hivm.hir.sync_block_wait" && arch == Arch::Dav2201)
      omit("tsync_instr_mode", nullptr);
    if (name == "hivm.hir.load" && arch == Arch::Dav3510)
      omit("may_implicit_transpose_with_last_axis", builder.getBoolAttr(false));
    if (auto reduce = dyn_cast<VReduceOp>(op))
      downgrade(reduce, arch);
    if (name.starts_with("hivm.hir.vcum") && !op->getAttr("reverse"))
      op->setAttr("reverse", builder.getBoolAttr(false));

    bool hasNewProperty = (name == "func.func" || name == "func.call") && op->hasAttr("no_inline");
    if (genericForm && hasNewProperty) {
      omit("no_inline", nullptr);
      op->setDiscardableAttr("no_inline", builder.getUnitAttr());
    }
    if (!needsStandIn(name) || !op->isRegistered())
      return;
    NamedAttrList stated = getStatedAttrs(op);
    if (genericForm || name == kAssume || llvm::any_of(stated, [&](NamedAttribute attribute) {
          return lacksClause(name, attribute.getName(), arch);
        }))
      replaceByStandIn(op, stated, arch);
  });
}

std::string downgradeText(StringRef text) {
  return rewriteTokens(text, [](StringRef rest, std::string &out) -> size_t {
    if (rest.starts_with(kSystemSpec))
      return swapDeviceSeparator(rest, out, '=', ':');
    if (rest.front() != '"' || !rest.drop_front().starts_with(kPrefix))
      return 0;
    size_t length = literalLength(rest);
    if (!rest.drop_front(length).starts_with('('))
      return 0;
    out = ("\"" + rest.slice(1 + kPrefix.size(), length)).str();
    return length;
  });
}

} // namespace hivm::syntax
