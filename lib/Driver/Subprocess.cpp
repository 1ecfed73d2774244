// Runs other programs, and hands them files in a folder that does not outlive its use.

#include "Subprocess.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Program.h"

#include <csignal>
#include <future>

using namespace llvm;

namespace hivm {

Expected<ScratchFolder> makeScratchFolder(StringRef prefix) {
  SmallString<128> directory;
  if (std::error_code error = sys::fs::createUniqueDirectory(prefix, directory))
    return createStringError("cannot make a temporary folder: " + error.message());
  return ScratchFolder(new std::string(directory), [](const std::string *path) {
    sys::fs::remove_directories(*path);
    delete path;
  });
}

std::string readFile(const Twine &path) {
  auto buffer = MemoryBuffer::getFile(path);
  return buffer ? (*buffer)->getBuffer().str() : "";
}

Error writeFile(const std::string &path, StringRef text) {
  return writeToOutput(path, [&](raw_ostream &os) {
    os << text;
    return Error::success();
  });
}

/// LLVM's own time limit is the process's one alarm, which a host's threads and handlers share.
ToolExit execute(const std::string &scratch, ArrayRef<std::string> command, unsigned seconds) {
  std::string log = scratch + "/log";
  sys::fs::remove(log);
  ToolExit outcome;
  sys::ProcessInfo child = sys::ExecuteNoWait(
      command[0], to_vector_of<StringRef>(command), std::nullopt,
      {StringRef(), StringRef(log), StringRef(log)}, /*MemoryLimit=*/0, &outcome.reason);
  if (child.Pid == sys::ProcessInfo::InvalidPid)
    return outcome;
  auto ended = std::async(std::launch::async, [&] {
    return sys::Wait(child, /*SecondsToWait=*/std::nullopt, &outcome.reason).ReturnCode;
  });
  outcome.timedOut = ended.wait_for(std::chrono::seconds(seconds)) == std::future_status::timeout;
  if (outcome.timedOut)
    kill(child.Pid, SIGKILL);
  outcome.status = ended.get();
  outcome.output = readFile(log);
  return outcome;
}

} // namespace hivm
