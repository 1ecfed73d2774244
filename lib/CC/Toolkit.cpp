// Where a toolkit keeps its headers and libraries.

#include "Toolkit.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Process.h"

using namespace llvm;

namespace hivm::cc {

static std::optional<Toolkit> findIn(StringRef named) {
  SmallString<128> folder;
  if (sys::fs::real_path(named, folder))
    return std::nullopt;
  for (StringRef inner : {"/asc", "/x86_64-linux/asc", "/aarch64-linux/asc", ""})
    if (sys::fs::exists(folder + inner + "/include/kernel_operator.h"))
      return Toolkit{folder.str().str(), (folder + inner).str()};
  return std::nullopt;
}

Expected<std::optional<Toolkit>> Toolkit::choose(std::optional<StringRef> flag) {
  if (!flag)
    return findIn(sys::Process::GetEnv("ASCEND_HOME_PATH").value_or(""));
  if (*flag == "none")
    return std::nullopt;
  if (std::optional<Toolkit> found = findIn(*flag))
    return found;
  return createStringError("'" + *flag +
                           "' is no toolkit: it has neither asc/include/kernel_operator.h nor "
                           "include/kernel_operator.h");
}

static std::vector<std::string> existing(std::vector<std::string> folders) {
  std::erase_if(folders, [](const std::string &folder) { return !sys::fs::is_directory(folder); });
  return folders;
}

std::vector<std::string> Toolkit::includeFolders() const {
  std::vector<std::string> folders = {root, root + "/include"};
  for (const char *half : {"/include/", "/impl/"})
    for (const char *part : {"adv_api", "aicpu_api", "basic_api", "c_api", "simt_api", "utils"})
      folders.push_back(root + half + part);
  folders.push_back(root + "/include/adv_api/matmul");
  folders.push_back(folder + "/include");
  return existing(std::move(folders));
}

std::vector<std::string> Toolkit::libraryFolders() const { return existing({folder + "/lib64"}); }

IntrusiveRefCntPtr<vfs::FileSystem> fileSystemFor(StringRef root) {
  IntrusiveRefCntPtr<vfs::FileSystem> real = vfs::getRealFileSystem();
  if (root.empty())
    return real;
  std::string include = (root + "/include/").str(), api = include + "adv_api/";
  std::vector<std::pair<std::string, std::string>> links;
  auto link = [&](const Twine &name, StringRef file) {
    if (!sys::fs::exists(include + name))
      links.emplace_back((include + name).str(), file);
  };
  std::error_code error;
  for (sys::fs::recursive_directory_iterator at(api, error), end; !error && at != end;
       at.increment(error)) {
    StringRef file = at->path(), name = file.drop_front(api.size());
    if (!name.ends_with(".h"))
      continue;
    link("lib/" + name, file);
    link("tiling/" + name, file);
    if (name == "matmul/matmul_intf.h")
      link("lib/matmul_intf.h", file);
    if (name == "kernel_tiling.h")
      link("kernel_tiling/kernel_tiling.h", file);
  }
#if LLVM_VERSION_MAJOR >= 22
  return vfs::RedirectingFileSystem::create(links, /*UseExternalNames=*/true, real);
#else
  return vfs::RedirectingFileSystem::create(links, /*UseExternalNames=*/true, *real);
#endif
}

} // namespace hivm::cc
