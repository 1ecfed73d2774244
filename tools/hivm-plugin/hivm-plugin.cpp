// Brings the dialects and passes to a stock mlir-opt, as a dialect plugin and as a pass plugin.

#include "hivm/Conversion/Passes.h"
#include "hivm/Dialect/Companions/Companions.h"
#include "hivm/Dialect/HIVM/HIVM.h"
#include "hivm/Transforms/Passes.h"
#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "mlir/Tools/Plugins/PassPlugin.h"

extern "C" mlir::DialectPluginLibraryInfo mlirGetDialectPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "HIVM", HIVM_VERSION, [](mlir::DialectRegistry *registry) {
            registry->insert<hivm::HIVMDialect>();
            hivm::registerCompanionDialects(*registry);
          }};
}

extern "C" mlir::PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "HIVM", HIVM_VERSION, [] {
            hivm::registerHIVMPasses();
            hivm::registerHIVMConversionPasses();
          }};
}
