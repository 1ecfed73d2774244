// Any bytes are refused, or are an array that can be written and read again.

#include "hivm/Driver/Npy.h"

extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  using hivm::NpyArray;
  llvm::Expected<NpyArray> array = NpyArray::parse({data, size});
  if (!array) {
    llvm::consumeError(array.takeError());
    return 0;
  }
  std::string file;
  llvm::raw_string_ostream os(file);
  array->write(os);
  llvm::Expected<NpyArray> again = NpyArray::parse(file);
  if (!again)
    llvm::report_fatal_error(again.takeError());
  if (again->dtype != array->dtype || again->shape != array->shape || again->data != array->data)
    llvm::report_fatal_error("the array changed on its way through a file");
  return 0;
}
