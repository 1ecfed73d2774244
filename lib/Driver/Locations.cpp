// Turns MLIR's locations into the places that reports show.

#include "Locations.h"

#include "hivm/VendorSyntax/Input.h"

using namespace mlir;

namespace hivm {

/// The innermost frame outside Triton's own library: the line that the user wrote.
static FileLineColLoc userLine(LocationAttr location) {
  FileLineColLoc first, user;
  location.walk([&](Location inner) {
    auto line = dyn_cast<FileLineColLoc>(inner);
    if (!line || !line.getLine())
      return WalkResult::advance();
    first = first ? first : line;
    if (line.getFilename().getValue().contains("/triton/language/"))
      return WalkResult::advance();
    user = line;
    return WalkResult::interrupt();
  });
  return user ? user : first;
}

rt::Remark remarkAt(Location location, std::string message) {
  auto plain = [](FileLineColLoc line) {
    return rt::Location{line.getFilename().str(), line.getLine(), line.getColumn()};
  };
  FileLineColLoc input = getInputLocation(location);
  LocationAttr original = getOriginalLocation(location);
  FileLineColLoc source = original ? userLine(original) : nullptr;
  if (source && input)
    return {std::move(message), plain(source), plain(input)};
  FileLineColLoc line = source ? source : input ? input : userLine(location);
  return {std::move(message), line ? plain(line) : rt::Location{"<unknown>"}};
}

} // namespace hivm
