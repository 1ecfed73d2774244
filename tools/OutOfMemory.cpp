// Linked into every tool, to end it with a message and status 2 when memory runs out, as it does
// under `ulimit -v`. The executor catches that itself; LLVM and MLIR would abort or crash.

#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/Signals.h"

#include <cxxabi.h>
#include <exception>
#include <string_view>
#include <unistd.h>

[[noreturn]] static void exitOutOfMemory() {
  constexpr std::string_view message = "error: ran out of memory; the input is too large for this "
                                       "machine or for its `ulimit -v`\n";
  std::ignore = write(STDERR_FILENO, message.data(), message.size());
  // Removes the files that are half written.
  llvm::sys::RunInterruptHandlers();
  _exit(2);
}

/// MLIR does not check what `malloc` returns, so the linker sends its calls here.
extern "C" void *__real_malloc(size_t bytes);
extern "C" void *__wrap_malloc(size_t bytes) {
  void *memory = __real_malloc(bytes);
  if (!memory && bytes)
    exitOutOfMemory();
  return memory;
}

[[gnu::constructor]] static void installHandlers() {
  llvm::install_bad_alloc_error_handler([](void *, const char *, bool) { exitOutOfMemory(); });
  static const std::terminate_handler usual = std::set_terminate([] {
    const std::type_info *thrown = abi::__cxa_current_exception_type();
    if (thrown && *thrown == typeid(std::bad_alloc))
      exitOutOfMemory();
    usual();
  });
}
