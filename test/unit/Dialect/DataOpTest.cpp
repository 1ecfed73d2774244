// What data ops, sync ops and modules tell the analyses about themselves.

#include "hivm/Dialect/HIVM/HIVM.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"

#include <gmock/gmock.h>

using namespace hivm;
using namespace mlir;
using testing::ElementsAre;

namespace {

class DialectTest : public testing::Test {
protected:
  DialectTest() {
    context.loadDialect<HIVMDialect, arith::ArithDialect, func::FuncDialect>();
    context.allowUnregisteredDialects();
  }

  ModuleOp parse(StringRef text) {
    modules.push_back(parseSourceString<ModuleOp>(text, &context));
    return *modules.back();
  }

  /// The last op of `body`, which may use the values that the signature below names.
  Operation *parseOp(StringRef body) {
    ModuleOp module = parse((R"(
      !gm = memref<8xf32, #hivm.address_space<gm>>
      !ub = memref<8xf32, #hivm.address_space<ub>>
      !l1 = memref<8xf32, #hivm.address_space<cbuf>>
      !l0c = memref<8xf32, #hivm.address_space<cc>>
      func.func @f(%gm: !gm, %ub: !ub, %l1: !l1, %l0c: !l0c, %x: f32, %c: i1, %n: index, %id: i64) {
    )" + body + "\nreturn\n}")
                                .str());
    return cast<func::FuncOp>(module.getBody()->front()).front().back().getPrevNode();
  }

  /// Each phase as its pipe, then each access as operand number, kind and extent.
  std::vector<std::string> phasesOf(StringRef body) {
    std::vector<std::string> lines;
    for (const Phase &phase : cast<DataOp>(parseOp(body)).getPhases().value_or(Phases())) {
      std::string &line = lines.emplace_back(name(phase.pipe));
      if (phase.waitsBefore)
        line += " wait" + std::to_string(phase.waitsBefore->index);
      for (Access access : phase.accesses)
        line += " " + std::to_string(access.operand->getOperandNumber()) +
                std::array{"r", "w", "rw", "a"}[int(access.kind)] +
                std::array{"", "-", "+", "*"}[int(access.extent)];
      if (phase.setsAfter)
        line += " set" + std::to_string(phase.setsAfter->index);
    }
    return lines;
  }

  std::vector<std::string> stepsOf(StringRef body, CoreKind core, bool mixed) {
    std::vector<std::string> lines;
    for (const SyncStep &step : getSyncSteps(parseOp(body), core, mixed)) {
      lines.push_back(std::array{"barrier ", "set ", "wait "}[step.kind] +
                      std::string(name(step.pipe)));
      if (step.kind != SyncStep::Barrier)
        lines.back() += " " + std::to_string(*getConstantIntValue(step.id)) +
                        (step.mode == CrossCoreMode::AllCores ? " all" : "");
    }
    return lines;
  }

  MLIRContext context{MLIRContext::Threading::DISABLED};
  std::vector<OwningOpRef<ModuleOp>> modules;
};

constexpr StringLiteral kProduct =
    "hivm.hir.mmadL1 ins(%l1, %l1, %c, %n, %n, %n, %l1 : !l1, !l1, i1, index, index, index, !l1) "
    "outs(%l0c : !l0c)";

TEST_F(DialectTest, ScalarsAreNoAccessesAndScratchIsWritten) {
  EXPECT_THAT(
      phasesOf("hivm.hir.vadd ins(%ub, %x : !ub, f32) outs(%ub : !ub) temp_buffer(%ub : !ub)"),
      ElementsAre("V 0r 2w 3w-"));
}

TEST_F(DialectTest, TensorsParseAndAreNoAccesses) {
  std::string load = "%t = hivm.hir.local_load ins(%ub : !ub) -> tensor<8xf32>\n";
  EXPECT_THAT(phasesOf(load + "hivm.hir.local_store ins(%ub : !ub, %t : tensor<8xf32>)"),
              ElementsAre("V 0w"));
  EXPECT_THAT(phasesOf(load + "%u = hivm.hir.vexp ins(%t : tensor<8xf32>) "
                              "outs(%t : tensor<8xf32>) -> tensor<8xf32>"),
              ElementsAre("V"));
}

TEST_F(DialectTest, PipesFollowMemories) {
  EXPECT_THAT(phasesOf("hivm.hir.copy ins(%ub : !ub) outs(%ub : !ub)"), ElementsAre("V 0r 1w"));
  EXPECT_THAT(phasesOf("hivm.hir.copy ins(%ub : !ub) outs(%l1 : !l1)"), ElementsAre("MTE3 0r 1w"));
  EXPECT_THAT(phasesOf("hivm.hir.vbrc ins(%x : f32) outs(%l1 : !l1)"), ElementsAre("MTE2 1w"));
  EXPECT_EQ(getRequiredCore(parseOp("hivm.hir.copy ins(%ub : !ub) outs(%l1 : !l1)")),
            CoreKind::Vector);
}

TEST_F(DialectTest, OptionsChangeTheAccess) {
  EXPECT_THAT(phasesOf("hivm.hir.store ins(%ub : !ub) outs(%gm : !gm) atomic = <add>"),
              ElementsAre("MTE3 0r 1a"));
  EXPECT_THAT(phasesOf("hivm.hir.load ins(%gm : !gm) outs(%ub : !ub) pad_mode = <PadValue>"),
              ElementsAre("MTE2 0r 1w+"));
  EXPECT_THAT(phasesOf("hivm.hir.indirect_load ins(%gm : !gm, %ub : !ub) outs(%ub : !ub)"),
              ElementsAre("V 0r* 1r 2w"));
}

TEST_F(DialectTest, MemoryEffectsFollowTheAccesses) {
  auto effectsOf = [&](StringRef body) {
    SmallVector<MemoryEffects::EffectInstance> effects;
    cast<MemoryEffectOpInterface>(parseOp(body)).getEffects(effects);
    std::vector<std::string> lines;
    for (const auto &effect : effects)
      if (auto *operand = effect.getEffectValue<OpOperand *>())
        lines.push_back(std::to_string(operand->getOperandNumber()) +
                        (isa<MemoryEffects::Read>(effect.getEffect()) ? "r" : "w"));
    return lines;
  };
  std::string store = "hivm.hir.store ins(%ub : !ub) outs(%gm : !gm)";
  EXPECT_THAT(effectsOf(store), ElementsAre("0r", "1w"));
  EXPECT_THAT(effectsOf(store + " atomic = <add>"), ElementsAre("0r", "1r", "1w"));
}

TEST_F(DialectTest, WhatIsNotModelledHasNoPhases) {
  for (StringRef body : {"hivm.hir.matmul ins(%gm, %gm : !gm, !gm) outs(%gm : !gm)",
                         "hivm.hir.custom \"no_pipe\" outs(%ub : !ub)",
                         "hivm.hir.copy ins(%gm : !gm) outs(%gm : !gm)"})
    EXPECT_TRUE(failed(cast<DataOp>(parseOp(body)).getPhases())) << body.str();
}

TEST_F(DialectTest, AProductReadsItsBiasAfterItsLastSet) {
  EXPECT_THAT(phasesOf(kProduct),
              ElementsAre("MTE1 wait0 0r- set2", "MTE1 wait1 1r- set3", "MTE1 7r-", "M 6rw-"));
  auto op = cast<DataOp>(parseOp(kProduct));
  EXPECT_EQ(getL0Handshake(op, Arch::Dav2201)->halves->back().index, 6u);
  EXPECT_FALSE(getL0Handshake(op, Arch::Dav3510)->halves);
}

TEST_F(DialectTest, SyncArgumentsCanBeFilledIn) {
  auto op = cast<DataOp>(parseOp(kProduct));
  SyncSlot slot = *op.getPhases()->front().waitsBefore;
  EXPECT_FALSE(getSlotId(op, slot));
  Value id = op->getBlock()->getArguments().back();
  op.setOperandGroup(kSyncArgs, SmallVector<Value>(7, id));
  EXPECT_TRUE(succeeded(verify(op)));
  EXPECT_EQ(getSlotId(op, slot), id);
  EXPECT_EQ(op.getOperandGroup("per_channel_bias").front().getOperandNumber(), 14u);
}

TEST_F(DialectTest, AttributesBecomePlainWithTheirDefaults) {
  NamedAttrList attrs =
      cast<DataOp>(parseOp("hivm.hir.vcast {hint} ins(%ub : !ub) outs(%ub : !ub) broadcast = [0]"))
          .getInherentAttrs();
  EXPECT_EQ(toPlainAttribute(attrs.get("round_mode")), PlainAttribute("rint"));
  EXPECT_EQ(toPlainAttribute(attrs.get("broadcast")), PlainAttribute(std::vector<int64_t>{0}));
  EXPECT_FALSE(attrs.get("hint"));
  EXPECT_FALSE(attrs.get("operandSegmentSizes"));
}

TEST_F(DialectTest, TheBarrierOfAllCoresIgnoresItsId) {
  StringRef all = "hivm.hir.sync_block[<ALL>, 2] tcube_pipe = <PIPE_ALL> tvector_pipe = <PIPE_V>";
  EXPECT_THAT(
      stepsOf(all, CoreKind::Cube, true),
      ElementsAre("barrier ALL", "wait S 10", "set FIX 13 all", "wait S 13 all", "set FIX 11"));
  EXPECT_THAT(stepsOf(all, CoreKind::Vector, true),
              ElementsAre("barrier V", "set V 10", "wait V 11"));
  EXPECT_THAT(stepsOf(all, CoreKind::Vector, false),
              ElementsAre("barrier V", "set V 12 all", "wait V 12 all"));
  EXPECT_THAT(stepsOf("hivm.hir.sync_block[<BARRIER_CUBE>]", CoreKind::Vector, true),
              ElementsAre());
}

TEST_F(DialectTest, KernelsAreTheEntriesWithTheirHalvesJoined) {
  SmallVector<Kernel> kernels = getKernels(parse(R"(
    func.func @host() attributes {hacc.function_kind = #hacc.function_kind<HOST>} { return }
    func.func @body() attributes {hivm.vector_function} { return }
    func.func @helper() { hivm.hir.pipe_barrier[<PIPE_M>] return }
    func.func @k_mix_aiv() attributes {hivm.core_ratio = #hivm.core_ratio<1, 1>} { return }
    func.func @cube() { call @helper() : () -> () return }
    func.func @k_mix_aic() { return }
    func.func @half_mix_aic() { return }
  )"));
  ASSERT_EQ(kernels.size(), 3u);
  EXPECT_EQ(kernels[0].name, "k");
  EXPECT_TRUE(kernels[0].isMixed() && !kernels[0].lacksHalf);
  EXPECT_EQ(kernels[0].vectorCoresPerBlock, 1u);
  EXPECT_TRUE(kernels[1].aic && !kernels[1].aiv);
  EXPECT_TRUE(kernels[2].lacksHalf);
}

TEST_F(DialectTest, TheTargetComesFromTheOptionThenTheModule) {
  ModuleOp named = parse(R"(module attributes {hacc.target = #hacc.target<"Ascend910B4">} {})");
  EXPECT_EQ(getTarget(named)->cubeCores, 20);
  EXPECT_EQ(getTarget(named, "dav-2201")->cubeCores, 20);
  EXPECT_EQ(getTarget(named, "dav-3510")->arch, Arch::Dav3510);
  EXPECT_EQ(getTarget(parse("module {}"))->arch, Arch::Dav2201);

  Target described = *getTarget(parse(R"(module attributes {dlti.target_system_spec =
      #other.spec<#dlti.dl_entry<"CUBE_CORE_COUNT", 28>, #dlti.dl_entry<"UB_SIZE", 2031616>>} {})"));
  EXPECT_EQ(described.arch, Arch::Dav3510);
  EXPECT_EQ(described.cubeCores, 28);
}

} // namespace
