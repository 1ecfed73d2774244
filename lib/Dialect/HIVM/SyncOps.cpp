// The syntax of the sync ops, and what the cross-core ones stand for.

#include "OpSupport.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace hivm;

//===----------------------------------------------------------------------===//
// Ids
//===----------------------------------------------------------------------===//

using OptionalOperand = std::optional<OpAsmParser::UnresolvedOperand>;

static ParseResult parseId(OpAsmParser &parser, OptionalOperand &value,
                           function_ref<ParseResult()> parseConstant) {
  OpAsmParser::UnresolvedOperand operand;
  OptionalParseResult parsed = parser.parseOptionalOperand(operand);
  if (!parsed.has_value())
    return parseConstant();
  value = operand;
  return *parsed;
}

static ParseResult parseEventId(OpAsmParser &parser, EventAttr &attr, OptionalOperand &value) {
  return parseId(parser, value, [&] { return parser.parseCustomAttributeWithFallback(attr); });
}

static void printEventId(OpAsmPrinter &printer, Operation *, EventAttr attr, Value value) {
  attr ? attr.print(printer) : printer.printOperand(value);
}

static ParseResult parseFlagId(OpAsmParser &parser, IntegerAttr &attr, OptionalOperand &value) {
  return parseId(parser, value, [&] {
    int64_t id = 0;
    ParseResult parsed = parser.parseInteger(id);
    attr = parser.getBuilder().getI64IntegerAttr(id);
    return parsed;
  });
}

static void printFlagId(OpAsmPrinter &printer, Operation *, IntegerAttr attr, Value value) {
  if (attr)
    printer << attr.getInt();
  else
    printer << value;
}

/// Any keyword will do, since nothing interprets it.
static ParseResult parseTryWaitMode(OpAsmParser &parser, Attribute &mode) {
  StringRef keyword;
  if (parser.parseLess() || parser.parseKeyword(&keyword) || parser.parseGreater())
    return failure();
  Builder &builder = parser.getBuilder();
  mode = OpaqueAttr::get(builder.getStringAttr(HIVMDialect::getDialectNamespace()),
                         ("try_wait_sync_mode<" + keyword + ">").str(), builder.getNoneType());
  return success();
}

static void printTryWaitMode(OpAsmPrinter &printer, Operation *, Attribute mode) {
  printer << '<' << getKeyword(mode) << '>';
}

static OpFoldResult eitherId(Attribute attr, Value value) {
  if (auto event = dyn_cast_or_null<EventAttr>(attr))
    return Builder(attr.getContext()).getI64IntegerAttr(event.getValue());
  return attr ? OpFoldResult(attr) : OpFoldResult(value);
}

static LogicalResult verifyOneId(Operation *op, std::pair<Attribute, Value> id) {
  if (bool(id.first) == bool(id.second))
    return op->emitOpError("needs exactly one id, as an attribute or as an operand");
  return success();
}

template <typename Properties>
static void buildFlag(OpBuilder &builder, OperationState &state, Pipe source, Pipe destination,
                      OpFoldResult id) {
  Properties &properties = state.getOrAddProperties<Properties>();
  properties.set_pipe = builder.getAttr<PipeAttr>(source);
  properties.wait_pipe = builder.getAttr<PipeAttr>(destination);
  if (auto value = dyn_cast<Value>(id))
    state.addOperands(value);
  else
    properties.static_event_id =
        builder.getAttr<EventAttr>(cast<IntegerAttr>(cast<Attribute>(id)).getInt());
}

//===----------------------------------------------------------------------===//
// Cross-core steps
//===----------------------------------------------------------------------===//

LogicalResult SyncBlockOp::verify() {
  SyncBlockMode mode = getSyncBlockMode();
  bool all = mode == SyncBlockMode::ALL;
  if ((all || mode == SyncBlockMode::ALL_CUBE) && !getTcubePipe())
    return emitOpError() << "needs a 'tcube_pipe' in mode " << stringifyEnum(mode);
  if ((all || mode == SyncBlockMode::ALL_VECTOR || mode == SyncBlockMode::ALL_SUB_VECTOR) &&
      !getTvectorPipe())
    return emitOpError() << "needs a 'tvector_pipe' in mode " << stringifyEnum(mode);
  return success();
}

static SmallVector<SyncStep, 1> expandSyncBlock(SyncBlockOp op, CoreKind core, bool mixed) {
  if (getRequiredCore(op).value_or(core) != core)
    return {};
  SyncBlockMode mode = op.getSyncBlockMode();
  if (mode == SyncBlockMode::BARRIER_CUBE || mode == SyncBlockMode::BARRIER_VECTOR)
    return {{SyncStep::Barrier, Pipe::All}};

  bool cube = core == CoreKind::Cube;
  Pipe setPipe = *(cube ? op.getTcubePipe() : op.getTvectorPipe());
  Pipe waitPipe = (cube ? op.getCubePipe() : op.getVectorPipe()).value_or(setPipe);
  SmallVector<SyncStep, 1> steps = {{SyncStep::Barrier, setPipe}};
  if (setPipe == Pipe::All)
    setPipe = cube ? Pipe::FIX : Pipe::MTE3;
  if (waitPipe == Pipe::All)
    waitPipe = Pipe::S;

  auto add = [&](SyncStep::Kind kind, CrossCoreMode among, int64_t id) {
    steps.push_back({kind, kind == SyncStep::Set ? setPipe : waitPipe, among,
                     Builder(op.getContext()).getI64IntegerAttr(id)});
  };
  auto meet = [&](CrossCoreMode among, int64_t id) {
    add(SyncStep::Set, among, id);
    add(SyncStep::Wait, among, id);
  };

  // The ids that the vendor's compiler keeps for these barriers.
  constexpr int64_t arrived = 10, released = 11, allVectors = 12, allCubes = 13;
  constexpr int64_t defaultVectorId = 14, defaultCubeId = 15;
  if (mode != SyncBlockMode::ALL) {
    int64_t id = cube ? defaultCubeId : defaultVectorId;
    if (std::optional<APInt> given = op.getFlagId())
      id = given->trySExtValue().value_or(INT64_MAX);
    bool inBlock = mode == SyncBlockMode::ALL_SUB_VECTOR;
    meet(inBlock ? CrossCoreMode::SubBlocks : CrossCoreMode::AllCores, id);
  } else if (!mixed) {
    meet(CrossCoreMode::AllCores, cube ? allCubes : allVectors);
  } else if (cube) {
    add(SyncStep::Wait, CrossCoreMode::IntraBlock, arrived);
    meet(CrossCoreMode::AllCores, allCubes);
    add(SyncStep::Set, CrossCoreMode::IntraBlock, released);
  } else {
    add(SyncStep::Set, CrossCoreMode::IntraBlock, arrived);
    add(SyncStep::Wait, CrossCoreMode::IntraBlock, released);
  }
  return steps;
}

static CrossCoreMode getMode(std::optional<SyncInstrMode> mode, CrossCoreMode otherwise) {
  if (!mode)
    return otherwise;
  if (*mode == SyncInstrMode::INTER_BLOCK_SYNCHRONIZATION)
    return CrossCoreMode::AllCores;
  if (*mode == SyncInstrMode::INTER_SUBBLOCK_SYNCHRONIZATION)
    return CrossCoreMode::SubBlocks;
  return CrossCoreMode::IntraBlock;
}

SmallVector<SyncStep, 1> hivm::getSyncSteps(Operation *op, CoreKind core, bool mixed) {
  if (auto barrier = dyn_cast<SyncBlockOp>(op))
    return expandSyncBlock(barrier, core, mixed);
  return {TypeSwitch<Operation *, SyncStep>(op)
              .Case([](SyncBlockSetOp set) {
                return SyncStep{SyncStep::Set, set.getTpipe(),
                                getMode(set.getTsyncInstrMode(), CrossCoreMode::IntraBlock),
                                set.getId()};
              })
              .Case([](SyncBlockWaitOp wait) {
                return SyncStep{SyncStep::Wait, wait.getPipe(),
                                getMode(wait.getTsyncInstrMode(), CrossCoreMode::Unspecified),
                                wait.getId()};
              })
              .Case([](SyncIntraBlockSetOp set) {
                return SyncStep{SyncStep::Set, set.getPipe(), CrossCoreMode::Pair, set.getId()};
              })
              .Case([](SyncIntraBlockWaitOp wait) {
                return SyncStep{SyncStep::Wait, wait.getPipe(), CrossCoreMode::Pair, wait.getId()};
              })};
}

bool hivm::isPipeSync(Operation *op) {
  return isa<SetFlagOp, WaitFlagOp, PipeBarrierOp, GetBufOp, RlsBufOp>(op);
}

bool hivm::isCrossCoreSync(Operation *op) {
  return isa<SyncBlockOp, SyncBlockSetOp, SyncBlockWaitOp, SyncIntraBlockSetOp,
             SyncIntraBlockWaitOp>(op);
}

void HIVMDialect::registerSyncOps() {
  addOperations<
#define GET_OP_LIST
#include "hivm/Dialect/HIVM/SyncOps.cpp.inc"
      >();
}

#define GET_OP_CLASSES
#include "hivm/Dialect/HIVM/SyncOps.cpp.inc"
