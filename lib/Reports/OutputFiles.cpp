// Writes beside each file, and renames at the end.

#include "hivm/Reports/OutputFiles.h"

#include "hivm/Reports/Ruling.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/WithColor.h"

#include <fcntl.h>
#include <filesystem>
#include <unistd.h>

using namespace llvm;

namespace hivm {

constexpr StringLiteral kNowhere = "/dev/null";

static Error cannotWrite(StringRef path, Error cause) {
  std::string name = path == "-" ? "standard output" : ("'" + path + "'").str();
  return createStringError("cannot write " + name + ": " + toString(std::move(cause)));
}

static Error writeTo(raw_fd_ostream &os, StringRef path, function_ref<void(raw_ostream &)> write) {
  write(os);
  os.flush();
  std::error_code error = os.error();
  os.clear_error();
  return error ? cannotWrite(path, errorCodeToError(error)) : Error::success();
}

/// Where the links of `path` lead, even if nothing is there yet.
static std::string destinationOf(StringRef path) {
  constexpr int kMaxLinks = 40;
  std::filesystem::path at = path.str();
  std::error_code error;
  for (int links = 0; links < kMaxLinks && is_symlink(at, error); ++links)
    at = at.parent_path() / read_symlink(at, error);
  return at;
}

/// Whether `path` leads to an open stream, as /dev/stdout does.
static bool namesStream(StringRef path, int descriptor) {
  sys::fs::file_status named, open;
  return (path.starts_with("/dev/") || path.starts_with("/proc/")) && path != kNowhere &&
         !sys::fs::status(path, named) && !sys::fs::status(descriptor, open) &&
         sys::fs::equivalent(named, open);
}

bool OutputFiles::isStandardOutput(StringRef path) {
  return path == "-" || namesStream(path, STDOUT_FILENO);
}

std::string OutputFiles::anchored(StringRef path) {
  SmallString<256> absolute = path;
  if (!path.empty() && path != "-")
    std::ignore = sys::fs::make_absolute(absolute);
  return absolute.str().str();
}

Error OutputFiles::checkDistinct(ArrayRef<std::string> paths) {
  StringMap<StringRef> named;
  for (const std::string &path : paths) {
    if (path.empty() || path == kNowhere)
      continue;
    std::error_code error;
    std::string file = std::filesystem::weakly_canonical(anchored(destinationOf(path)), error);
    auto [first, isNew] = named.try_emplace(isStandardOutput(path) ? "-"
                                            : error                ? path
                                                                   : file,
                                            path);
    if (isNew)
      continue;
    return createStringError(first->second == path
                                 ? "'" + path + "' is named for two files"
                                 : "'" + first->second.str() + "' and '" + path + "' are one file");
  }
  return Error::success();
}

OutputFiles::~OutputFiles() {
  for (auto &[path, file] : pending)
    consumeError(file.discard());
}

Error OutputFiles::add(StringRef path, function_ref<void(raw_ostream &)> write) {
  if (isStandardOutput(path))
    return writeTo(outs(), path, write);
  if (namesStream(path, STDERR_FILENO))
    return writeTo(errs(), path, write);
  // A rename would replace a device or a pipe, and fail on a folder.
  if (sys::fs::exists(path) && !sys::fs::is_regular_file(path)) {
    std::error_code error;
    raw_fd_ostream os(path, error);
    return error ? cannotWrite(path, errorCodeToError(error)) : writeTo(os, path, write);
  }
  std::string destination = destinationOf(path);
  SmallString<128> folder = sys::path::parent_path(destination);
  sys::path::append(folder, ".hivm-%%%%%%%%");
  Expected<sys::fs::TempFile> file = sys::fs::TempFile::create(folder);
  if (!file)
    return cannotWrite(path, file.takeError());
  if (ErrorOr<sys::fs::perms> mode = sys::fs::getPermissions(destination))
    std::ignore = sys::fs::setPermissions(file->FD, *mode);
  raw_fd_ostream os(file->FD, /*shouldClose=*/false);
  pending.emplace_back(destination, std::move(*file));
  return writeTo(os, path, write);
}

Error OutputFiles::commit() {
  Error result = Error::success();
  for (auto &[path, file] : std::exchange(pending, {}))
    if (Error error = file.keep(path))
      result = joinErrors(std::move(result), cannotWrite(path, std::move(error)));
  return result;
}

/// Reports a failure of standard output. LLVM would end the process for it, with status 1.
static bool checkOutput(StringRef tool) {
  outs().flush();
  std::error_code error = outs().error();
  if (error)
    WithColor::error(errs(), tool) << "cannot write standard output: " << error.message() << '\n';
  outs().clear_error();
  errs().clear_error();
  return !error;
}

int runCheckingOutput(StringRef tool, function_ref<int()> main) {
  // The first file that the tool opened would take the place of a closed stream.
  for (int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    if (fcntl(stream, F_GETFD) < 0)
      open(kNowhere.data(), stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);

  // `--help` exits by itself. Made after the streams, this is destroyed before them.
  checkOutput(tool);
  static struct AtExit {
    std::string tool;
    ~AtExit() {
      if (!checkOutput(tool))
        _exit(kCannotJudge);
    }
  } atExit{tool.str()};

  int status = main();
  return checkOutput(tool) ? status : kCannotJudge;
}

} // namespace hivm
