// Where a toolkit keeps its headers and libraries.

#include "Toolkit.h"

#include "clang/Lex/HeaderMapTypes.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Process.h"

using namespace llvm;

namespace hivm::cc {

/// Only `fileSystemFor` has it.
constexpr StringLiteral kHeaderMap = "/hivm-cc/toolkit.hmap";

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
  folders.push_back(root + "/include/utils/tiling");
  folders.push_back(folder + "/include");
  folders = existing(std::move(folders));
  folders.emplace_back(kHeaderMap);
  return folders;
}

std::vector<std::string> Toolkit::libraryFolders() const { return existing({folder + "/lib64"}); }

using Aliases = std::vector<std::pair<std::string, std::string>>;

/// The names under which a toolkit's installer links the high-level headers.
static Aliases aliasesIn(StringRef root) {
  std::string api = (root + "/include/adv_api/").str();
  Aliases aliases;
  std::error_code error;
  for (sys::fs::recursive_directory_iterator at(api, error), end; !error && at != end;
       at.increment(error)) {
    StringRef file = at->path(), name = file.drop_front(api.size());
    if (!name.ends_with(".h"))
      continue;
    aliases.emplace_back(("lib/" + name).str(), file);
    aliases.emplace_back(("tiling/" + name).str(), file);
    if (name == "matmul/matmul_intf.h")
      aliases.emplace_back("lib/matmul_intf.h", file);
    if (name == "kernel_tiling.h")
      aliases.emplace_back("kernel_tiling/kernel_tiling.h", file);
  }
  return aliases;
}

/// Unlike a virtual link, a header map leaves each file its real folder for relative includes.
static std::string makeHeaderMap(const Aliases &aliases) {
  std::vector<clang::HMapBucket> buckets(NextPowerOf2(2 * aliases.size()));
  // No string starts at 0, which marks a free bucket.
  std::string strings(1, '\0');
  auto intern = [&](const std::string &text) {
    strings.append(text.c_str(), text.size() + 1);
    return uint32_t(strings.size() - text.size() - 1);
  };
  for (const auto &[name, file] : aliases) {
    // The format's own hash.
    size_t index = 0;
    for (char letter : name)
      index += 13 * toLower(letter);
    while (buckets[index %= buckets.size()].Key != clang::HMAP_EmptyBucketKey)
      ++index;
    buckets[index] = {intern(name), intern(file), intern("")};
  }
  size_t tableBytes = buckets.size() * sizeof(clang::HMapBucket);
  clang::HMapHeader header = {.Magic = clang::HMAP_HeaderMagicNumber,
                              .Version = clang::HMAP_HeaderVersion,
                              .StringsOffset = uint32_t(sizeof(header) + tableBytes),
                              .NumEntries = uint32_t(aliases.size()),
                              .NumBuckets = uint32_t(buckets.size())};
  return std::string(reinterpret_cast<char *>(&header), sizeof(header)) +
         std::string(reinterpret_cast<char *>(buckets.data()), tableBytes) + strings;
}

IntrusiveRefCntPtr<vfs::FileSystem> fileSystemFor(StringRef root) {
  auto files = makeIntrusiveRefCnt<vfs::OverlayFileSystem>(vfs::getRealFileSystem());
  if (!root.empty()) {
    auto own = makeIntrusiveRefCnt<vfs::InMemoryFileSystem>();
    own->addFile(kHeaderMap, 0, MemoryBuffer::getMemBufferCopy(makeHeaderMap(aliasesIn(root))));
    files->pushOverlay(own);
  }
  return files;
}

} // namespace hivm::cc
