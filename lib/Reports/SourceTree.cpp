// Makes paths relative to the root of the sources.

#include "SourceTree.h"

#include "Remarks.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace hivm {

static std::string resolve(StringRef folder, StringRef path) {
  SmallString<256> result(sys::path::is_absolute(path) ? "" : folder);
  sys::path::append(result, path);
  sys::path::remove_dots(result, /*remove_dot_dot=*/true);
  return result.str().str();
}

static std::string asFolder(StringRef path) { return (path.rtrim('/') + "/").str(); }

Expected<SourceTree> SourceTree::open(StringRef root, SourceMgr &sources) {
  SourceTree tree(sources);
  SmallString<256> start, real;
  if (std::error_code error = sys::fs::current_path(start))
    return createStringError("cannot find the current folder: " + error.message());
  tree.start = asFolder(start);
  tree.root = asFolder(resolve(start, root));
  if (std::error_code error = sys::fs::real_path(tree.root, real))
    return createStringError("cannot use '" + root + "' as the source root: " + error.message());
  tree.realRoot = asFolder(real);
  return tree;
}

std::string SourceTree::relative(StringRef file) const {
  // Such as <stdin>.
  if (file.empty() || file.starts_with('<'))
    return file.str();
  std::string absolute = resolve(start, file);
  if (absolute.starts_with(root))
    return absolute.substr(root.size());
  SmallString<256> real;
  if (!sys::fs::real_path(absolute, real) && real.starts_with(realRoot))
    return real.substr(realRoot.size()).str();
  return absolute;
}

Ruling SourceTree::relative(Ruling ruling) const {
  for (RuledFinding &ruled : ruling.findings) {
    rt::Finding &finding = ruled.finding;
    SmallVector<rt::Remark *> remarks = {&finding.primary};
    for (rt::Remark &note : finding.notes)
      remarks.push_back(&note);
    if (finding.fix)
      remarks.push_back(&*finding.fix);

    // A message names a line of another of the finding's files as "FILE:LINE".
    for (const rt::Remark *place : remarks) {
      std::string from = " " + place->location.file + ":";
      std::string to = " " + relative(place->location.file) + ":";
      for (rt::Remark *remark : remarks)
        for (size_t at = 0; (at = remark->message.find(from, at)) != std::string::npos;
             at += to.size())
          remark->message.replace(at, from.size(), to);
    }
    for (rt::Remark *remark : remarks) {
      remark->location.file = relative(remark->location.file);
      if (remark->irLocation)
        remark->irLocation->file = relative(remark->irLocation->file);
    }
    for (Edit &edit : ruled.edits)
      edit.file = relative(edit.file);
  }
  return ruling;
}

bool SourceTree::exists(StringRef path) const { return sys::fs::exists(resolve(root, path)); }

std::string SourceTree::fromStart(StringRef path) const {
  bool isUnchanged = path == "-" || sys::path::is_absolute(path) || sys::fs::equivalent(start, ".");
  return isUnchanged ? path.str() : start + path.str();
}

StringRef SourceTree::line(const rt::Location &location) const {
  return wholeLine(*sources, location);
}

} // namespace hivm
