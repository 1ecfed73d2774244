// Long work without the GIL, on any thread.
//
// Once Python shuts down, it kills a daemon thread that asks for the GIL, by an unwinding that C++
// frames do not survive. So before that, such work is asked to stop, and is waited for.

#pragma once

#include "Bindings.h"

#include "llvm/ADT/STLFunctionalExtras.h"

#include <atomic>

namespace hivm::python {

/// Runs `work` without the GIL. Raises `SystemExit`, which ends a thread silently, if `mustStop`.
void runUnlocked(llvm::function_ref<void()> work);

/// Runs `work` without the GIL on a thread of its own, so that Python's signal handlers run here.
/// If one raises, `work` is asked to stop, and then the exception goes on.
void runInterruptibly(llvm::function_ref<void(const std::atomic<bool> &isInterrupted)> work);

/// Whether another thread is shutting Python down.
bool mustStop();

/// Call once, when the extension is imported.
void awaitWorkAtExit();

} // namespace hivm::python
