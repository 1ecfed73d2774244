// The acl calls that load a binary, and launch a kernel of it by name.

#include "Process.h"
#include "hivm/Findings/Text.h"
#include "hivm/cce/acl/acl.h"

#include "llvm/Support/MathExtras.h"

#include <cstring>
#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

using namespace hivm;
using namespace hivm::cce;

namespace {
/// Guarded by the process's mutex.
struct Loaded {
  /// Each library, and the file that it came from. That stays open, since the loader knows a
  /// library by its path.
  std::map<aclrtBinHandle, int> files;
  std::map<aclrtFuncHandle, aclrtBinHandle> owners;
};
} // namespace

static Loaded &loaded() {
  static auto *all = new Loaded;
  return *all;
}

aclError aclrtBinaryLoadFromData(const void *data, size_t bytes, const void *,
                                 aclrtBinHandle *binary) {
  HostCall call(__func__);
  if (!data || !binary)
    return call.fail(FindingKind::BadOperand, "is given a null pointer");
  int file = memfd_create("kernels", MFD_CLOEXEC);
  if (file < 0 || write(file, data, bytes) != ssize_t(bytes)) {
    std::string reason = std::strerror(errno);
    close(file);
    return call.fail(FindingKind::Incomplete, cat("cannot keep the binary: ", reason));
  }
  *binary = dlopen(cat("/proc/self/fd/", file).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!*binary) {
    close(file);
    return call.fail(FindingKind::Incomplete,
                     cat("takes only a library from 'hivm-cc -shared': ", dlerror()));
  }
  loaded().files[*binary] = file;
  return ACL_SUCCESS;
}

aclError aclrtBinaryUnLoad(aclrtBinHandle binary) {
  HostCall call(__func__);
  auto entry = loaded().files.extract(binary);
  if (!entry)
    return call.fail(FindingKind::BadOperand, "is given a binary that is not loaded");
  std::erase_if(loaded().owners, [&](const auto &owned) { return owned.second == binary; });
  dlclose(binary);
  call.process.sites.forgetAddresses();
  // A library with unique symbols stays, and so has to keep its path.
  if (void *stayed = dlopen(cat("/proc/self/fd/", entry.mapped()).c_str(), RTLD_NOW | RTLD_NOLOAD))
    dlclose(stayed);
  else
    close(entry.mapped());
  return ACL_SUCCESS;
}

aclError aclrtBinaryGetFunction(aclrtBinHandle binary, const char *name,
                                aclrtFuncHandle *function) {
  HostCall call(__func__);
  if (!name || !function)
    return call.fail(FindingKind::BadOperand, "is given a null pointer");
  if (!loaded().files.contains(binary))
    return call.fail(FindingKind::BadOperand, "is given a binary that is not loaded");
  *function = dlsym(binary, cat(name, cc::kSignatureSuffix).c_str());
  if (!*function && dlsym(binary, name))
    return call.fail(FindingKind::Incomplete,
                     cat("finds ", name, ", but only a kernel that takes no struct is modelled"));
  if (!*function)
    return call.refuse(ACL_ERROR_INVALID_PARAM, cat("finds no extern \"C\" kernel named ", name));
  loaded().owners[*function] = binary;
  return ACL_SUCCESS;
}

aclError aclrtLaunchKernelWithHostArgs(aclrtFuncHandle function, uint32_t blocks,
                                       aclrtStream stream, aclrtLaunchKernelCfg *config,
                                       void *arguments, size_t bytes, void *,
                                       size_t numPlaceholders) {
  HostCall call(__func__);
  if (!loaded().owners.contains(function))
    return call.fail(FindingKind::BadOperand, "is given a function of no binary that is loaded");
  if (numPlaceholders)
    return call.fail(FindingKind::Incomplete, "is given placeholders, which are not modelled");

  const auto &[kernel, first] = *static_cast<const cc::Signature *>(function);
  std::vector<std::byte> packed(kernel->argumentBytes);
  uint64_t end = 0;
  for (const cc::Signature::Argument *argument = first; argument->bytes; ++argument) {
    uint64_t offset = llvm::alignTo(end, std::max<uint64_t>(argument->bytes, 4));
    end = offset + argument->bytes;
    if (arguments && end <= bytes)
      std::memcpy(&packed[argument->offset], static_cast<char *>(arguments) + offset,
                  argument->bytes);
  }
  if (end > (arguments ? bytes : 0))
    return call.fail(FindingKind::BadOperand,
                     cat("is given ", counted(arguments ? bytes : 0, "byte"), " of arguments, but ",
                         kernel->name, " takes ", end));

  uint32_t ubBytes = 0;
  for (size_t index = 0; config && index < config->numAttrs; ++index)
    if (config->attrs[index].id == ACL_RT_LAUNCH_KERNEL_ATTR_DYN_UBUF_SIZE)
      ubBytes = config->attrs[index].value.dynUBufSize;
  __hivm_at(call.line);
  __hivm_stage(kernel, packed.data());
  __hivm_launch(blocks, ubBytes, stream);
  return ACL_SUCCESS;
}
