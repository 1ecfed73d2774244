// Counts the threads that work without the GIL, and waits for them when Python exits.

#include "Unlocked.h"

#include <future>
#include <thread>

namespace hivm::python {

static std::atomic<int> working = 0;
static std::atomic<std::thread::id> exitingThread;

bool mustStop() {
  std::thread::id exiting = exitingThread;
  return exiting != std::thread::id() && exiting != std::this_thread::get_id();
}

void runUnlocked(llvm::function_ref<void()> work) {
  if (!mustStop()) {
    // Outlives the release, so that it counts until the GIL is back.
    struct Count {
      Count() { ++working; }
      ~Count() {
        --working;
        working.notify_all();
      }
    } count;
    nb::gil_scoped_release unlocked;
    work();
  }
  if (mustStop()) {
    PyErr_SetNone(PyExc_SystemExit);
    throw nb::python_error();
  }
}

void runInterruptibly(llvm::function_ref<void(const std::atomic<bool> &)> work) {
  std::atomic<bool> interrupted = false;
  runUnlocked([&] {
    auto done = std::async(std::launch::async, [&] { work(interrupted); });
    while (done.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready) {
      nb::gil_scoped_acquire locked;
      interrupted = interrupted || mustStop() || PyErr_CheckSignals() != 0;
    }
    done.get();
  });
  if (interrupted)
    throw nb::python_error();
}

void awaitWorkAtExit() {
  auto await = [] {
    exitingThread = std::this_thread::get_id();
    nb::gil_scoped_release unlocked;
    for (int count; (count = working) != 0;)
      working.wait(count);
  };
  nb::module_::import_("atexit").attr("register")(nb::cpp_function(await));
  // A forked child has only the thread that forked, which held the GIL.
  nb::module_::import_("os").attr("register_at_fork")(nb::arg("after_in_child") =
                                                          nb::cpp_function([] { working = 0; }));
}

} // namespace hivm::python
