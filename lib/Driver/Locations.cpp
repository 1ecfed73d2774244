// Turns MLIR's locations into the places that reports show.

#include "Locations.h"

#include "hivm/VendorSyntax/Input.h"

using namespace mlir;

namespace hivm {

static rt::Location plain(FileLineColLoc line) {
  return {line.getFilename().str(), line.getLine(), line.getColumn()};
}

static bool isLibrary(FileLineColLoc line) {
  return line.getFilename().getValue().contains("/triton/language/");
}

/// The innermost frame outside Triton's own library: the line that the user wrote.
static FileLineColLoc userLine(LocationAttr location) {
  FileLineColLoc first, user;
  location.walk([&](Location inner) {
    auto line = dyn_cast<FileLineColLoc>(inner);
    if (!line || !line.getLine())
      return WalkResult::advance();
    first = first ? first : line;
    if (isLibrary(line))
      return WalkResult::advance();
    user = line;
    return WalkResult::interrupt();
  });
  return user ? user : first;
}

static void addFrames(LocationAttr location, std::vector<rt::Location> &frames) {
  if (auto call = location.findInstanceOf<CallSiteLoc>()) {
    addFrames(call.getCallee(), frames);
    addFrames(call.getCaller(), frames);
  } else if (FileLineColLoc line = userLine(location); line && !isLibrary(line)) {
    frames.push_back(plain(line));
  }
}

std::vector<rt::Location> callersOf(Location location) {
  std::vector<rt::Location> frames;
  if (LocationAttr original = getOriginalLocation(location))
    addFrames(original, frames);
  if (!frames.empty())
    frames.erase(frames.begin());
  return frames;
}

rt::Remark remarkAt(Location location, std::string message) {
  FileLineColLoc input = getInputLocation(location);
  LocationAttr original = getOriginalLocation(location);
  FileLineColLoc source = original ? userLine(original) : nullptr;
  if (source && input)
    return {std::move(message), plain(source), plain(input)};
  FileLineColLoc line = source ? source : input ? input : userLine(location);
  return {std::move(message), line ? plain(line) : rt::Location{"<unknown>"}};
}

} // namespace hivm
