// The extension `hivm._hivm`. The Python sources around it are the public interface.

#include "Unlocked.h"

NB_MODULE(_hivm, extension) {
  using namespace hivm::python;
  // Cached kernels outlive the interpreter's last collection.
  nb::set_leak_warnings(false);
  nb::register_exception_translator([](const std::exception_ptr &exception, void *) {
    try {
      std::rethrow_exception(exception);
    } catch (const CompileError &error) {
      nb::object type = nb::module_::import_("hivm._errors").attr("CompileError");
      PyErr_SetObject(type.ptr(), decode(error.what()).ptr());
    }
  });
  awaitWorkAtExit();
  bindModule(extension);
  bindBuilder(extension);
  bindProgram(extension);
  bindLedger(extension);
  bindTools(extension);
}
