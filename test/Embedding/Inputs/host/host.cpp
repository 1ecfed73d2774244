// A compiler that embeds the checker: it runs a kernel before and after a pass.

#include "hivm/Dialect/HIVM/HIVM.h"
#include "hivm/Driver/Program.h"
#include "hivm/Transforms/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"

static std::string_view check(mlir::ModuleOp module) {
  llvm::ExitOnError orExit;
  std::unique_ptr<hivm::Program> program = orExit(hivm::Program::compile(module));
  std::vector<hivm::Argument> arguments(program->parameters().size());
  return name(orExit(program->run(arguments)).verdict());
}

int main(int argc, char **argv) {
  mlir::MLIRContext context;
  context.loadDialect<hivm::HIVMDialect, mlir::arith::ArithDialect, mlir::func::FuncDialect>();
  auto module = mlir::parseSourceFile<mlir::ModuleOp>(argv[argc - 1], &context);
  if (!module)
    return 2;
  llvm::outs() << "as written: " << check(*module) << '\n';

  auto passes =
      mlir::PassManager::on<mlir::ModuleOp>(&context, mlir::PassManager::Nesting::Implicit);
  passes.addPass(hivm::createStripSyncPass());
  if (failed(passes.run(*module)))
    return 1;
  llvm::outs() << "without its sync: " << check(*module) << '\n';
}
