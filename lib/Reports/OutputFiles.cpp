// Writes beside each file, and renames at the end.

#include "hivm/Reports/OutputFiles.h"

#include "llvm/Support/Path.h"

using namespace llvm;

namespace hivm {

static Error cannotWrite(StringRef path, Error cause) {
  return createStringError("cannot write '" + path + "': " + toString(std::move(cause)));
}

static Error writeTo(raw_fd_ostream &os, StringRef path, function_ref<void(raw_ostream &)> write) {
  write(os);
  os.flush();
  std::error_code error = os.error();
  os.clear_error();
  return error ? cannotWrite(path, errorCodeToError(error)) : Error::success();
}

OutputFiles::~OutputFiles() {
  for (auto &[path, file] : pending)
    consumeError(file.discard());
}

Error OutputFiles::add(StringRef path, function_ref<void(raw_ostream &)> write) {
  if (path == "-")
    return writeTo(outs(), path, write);
  // A rename would replace a device or a pipe, and fail on a folder.
  if (sys::fs::exists(path) && !sys::fs::is_regular_file(path)) {
    std::error_code error;
    raw_fd_ostream os(path, error);
    return error ? cannotWrite(path, errorCodeToError(error)) : writeTo(os, path, write);
  }
  SmallString<128> folder = sys::path::parent_path(path);
  sys::path::append(folder, ".hivm-%%%%%%%%");
  Expected<sys::fs::TempFile> file = sys::fs::TempFile::create(folder);
  if (!file)
    return cannotWrite(path, file.takeError());
  raw_fd_ostream os(file->FD, /*shouldClose=*/false);
  pending.emplace_back(path, std::move(*file));
  return writeTo(os, path, write);
}

Error OutputFiles::commit() {
  Error result = Error::success();
  for (auto &[path, file] : std::exchange(pending, {}))
    if (Error error = file.keep(path))
      result = joinErrors(std::move(result), cannotWrite(path, std::move(error)));
  return result;
}

} // namespace hivm
