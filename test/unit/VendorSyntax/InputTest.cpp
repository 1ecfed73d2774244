// Tests of reading that need exact bytes, generated text, or the locations themselves.

#include "hivm/VendorSyntax/Input.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/Support/FormatVariadic.h"

#include <gmock/gmock.h>

using namespace hivm;
using namespace mlir;
using testing::HasSubstr;

namespace {

constexpr StringLiteral kBanner =
    "// -----// IR Dump After InjectSync (hivm-inject-sync) //----- //\n";
constexpr StringLiteral kKernel = R"(module {
  func.func @kernel(%n: i32, %arg1: i32, %m: i32 loc("rows"("k.py":1:0))) {
    hivm.hir.pipe_barrier[<PIPE_ALL>] loc(#loc1)
    return loc(unknown)
  }
}
#loc1 = loc("k.py":7:4)
)";

std::string repeat(StringRef text, size_t count) {
  std::string result;
  while (count--)
    result += text;
  return result;
}

class InputTest : public testing::Test {
protected:
  InputTest() {
    DialectRegistry registry;
    registerInputDialects(registry);
    context.appendDialectRegistry(registry);
    context.getDiagEngine().registerHandler(
        [this](Diagnostic &diagnostic) { messages += diagnostic.str() + "\n"; });
  }

  OwningOpRef<ModuleOp> read(const std::string &bytes) {
    messages.clear();
    return readModule(bytes, "k.mlir", context).module;
  }

  /// The module with its locations, or the errors.
  std::string describe(const std::string &bytes) {
    OwningOpRef<ModuleOp> module = read(bytes);
    llvm::raw_string_ostream os(messages);
    if (module)
      module->print(os, OpPrintingFlags().enableDebugInfo());
    return messages;
  }

  MLIRContext context{MLIRContext::Threading::DISABLED};
  std::string messages;
};

TEST_F(InputTest, EncodingsAndLineEndsChangeNothing) {
  std::string clean = (kBanner + kKernel).str(), crlf, little = "\xFF\xFE", big = "\xFE\xFF";
  for (char c : clean)
    crlf += c == '\n' ? "\r\n" : std::string(1, c);
  for (char c : crlf) {
    little += {c, '\0'};
    big += {'\0', c};
  }
  std::string expected = describe(clean);
  ASSERT_THAT(expected, HasSubstr("pipe_barrier"));
  for (const std::string &bytes :
       {crlf, "\xEF\xBB\xBF" + clean, little, big, clean.substr(0, clean.size() - 1)})
    EXPECT_EQ(describe(bytes), expected);
  EXPECT_THAT(describe(std::string("\xFF\xFE\x00\xDC", 4)), HasSubstr("not valid UTF-16"));
}

TEST_F(InputTest, KeepsBothLocationsAndArgumentNames) {
  OwningOpRef<ModuleOp> module = read(("noise\n" + kBanner + kKernel).str());
  ASSERT_TRUE(module) << messages;
  auto kernel = module->lookupSymbol<func::FuncOp>("kernel");
  Location barrier = kernel.front().front().getLoc(), end = kernel.front().back().getLoc();
  EXPECT_EQ(getInputLocation(barrier), FileLineColLoc::get(&context, "k.mlir", 5, 5));
  EXPECT_EQ(getOriginalLocation(barrier), FileLineColLoc::get(&context, "k.py", 7, 4));
  EXPECT_EQ(getInputLocation(end), FileLineColLoc::get(&context, "k.mlir", 6, 5));
  EXPECT_FALSE(getOriginalLocation(end));
  EXPECT_EQ(cast<NameLoc>(kernel.getArgument(0).getLoc()).getName(), "n");
  EXPECT_FALSE(isa<NameLoc>(kernel.getArgument(1).getLoc()));
  EXPECT_EQ(cast<NameLoc>(kernel.getArgument(2).getLoc()).getName(), "rows");
}

TEST_F(InputTest, ALogCutAnywhereInItsLastDumpGivesTheOneBefore) {
  std::string first = (kBanner + kKernel).str();
  std::string second = ("// -----// IR Dump After CSE (cse) //----- //\n" + kKernel).str();
  for (size_t length = 0; length + 1 < second.size(); ++length) {
    OwningOpRef<ModuleOp> module = read(first + second.substr(0, length));
    ASSERT_TRUE(module) << length << ": " << messages;
    EXPECT_EQ(getInputLocation(module->getLoc()).getLine(), 2u) << length;
  }
  EXPECT_EQ(getInputLocation(read(first + second)->getLoc()).getLine(), 10u);
}

TEST_F(InputTest, AFileCutAnywhereIsRefused) {
  for (size_t length = 0; length + 1 < kKernel.size(); ++length) {
    EXPECT_FALSE(read(kKernel.take_front(length).str())) << length;
    EXPECT_NE(messages, "") << length;
  }
}

TEST_F(InputTest, RefusesWhatWouldOverflowTheStack) {
  auto nested = [](size_t depth) {
    std::string aliases = "#a0 = []\n";
    for (size_t i = 1; i <= depth; ++i)
      aliases += llvm::formatv("#a{0} = [#a{1}]\n", i, i - 1);
    auto with = [](const std::string &value) {
      return "module attributes {x.y = " + value + "} {}";
    };
    return std::vector{repeat("module {", depth) + repeat("}", depth),
                       with(repeat("[", depth) + repeat("]", depth)),
                       with(repeat("tuple<", depth) + repeat(">", depth)),
                       with("affine_map<(d) -> (" + repeat("- ", depth) + "d)>"),
                       with("affine_map<(d) -> (d" + repeat(" floordiv 3", depth) + ")>"),
                       aliases + with("#a" + std::to_string(depth))};
  };
  for (const std::string &text : nested(200))
    EXPECT_TRUE(read(text)) << messages;
  for (const std::string &text : nested(20000))
    EXPECT_THAT(describe(text), HasSubstr("nesting is deeper than the limit of 256"));
}

TEST_F(InputTest, RefusesAliasesThatMultiply) {
  std::string text = "#a0 = []\n";
  for (int i = 1; i < 64; ++i)
    text += llvm::formatv("#a{0} = [#a{1}, #a{1}]\n", i, i - 1);
  EXPECT_THAT(describe(text + "module {}"), HasSubstr("this alias stands for more than the limit"));
}

TEST_F(InputTest, RefusesAnotherBuildsBytecode) {
  EXPECT_THAT(describe(std::string("ML\xEFR\rMLIR19.1.7\0", 16)),
              HasSubstr("this bytecode was written by 'MLIR19.1.7'"));
}

TEST_F(InputTest, RecognisesTheCompilersInput) {
  auto isCompilerInput = [](StringRef text) {
    return cantFail(Input::fromBytes(text.str(), "k")).isCompilerInput();
  };
  EXPECT_TRUE(isCompilerInput("func.func @k() attributes {global_kernel = \"local\"} {\n}"));
  EXPECT_FALSE(isCompilerInput(kKernel));
}

} // namespace
