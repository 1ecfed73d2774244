// Opens a file, and chooses among its stages.

#include "hivm/VendorSyntax/Input.h"

#include "Reader.h"
#include "Splices.h"
#include "Text.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
using namespace hivm::syntax;

namespace hivm {

struct Input::Impl {
  std::string name, text, bytecode;
  /// The file's bytes, if `text` differs from them but has the same lines.
  std::string original;
  InputLimits limits;
  std::vector<Dump> dumps;
  Stages index;

  Location locate(const Stage &stage, MLIRContext &context) const {
    return FileLineColLoc::get(&context, name, stage.line, 1);
  }
  const Stage *findLast(function_ref<bool(const Stage &)> matches) const {
    auto stages = llvm::reverse(index.stages);
    auto found = llvm::find_if(stages, matches);
    return found == stages.end() ? nullptr : &*found;
  }
  const Stage *chooseDefault(MLIRContext &context) const;
  const Stage *chooseNamed(StringRef wanted, MLIRContext &context) const;
};

static llvm::Error cannotRead(StringRef name, const Twine &reason) {
  return llvm::createStringError("cannot read '" + name + "': " + reason);
}

static llvm::Error tooLarge(StringRef name, InputLimits limits) {
  return cannotRead(
      name, llvm::formatv("it is larger than the limit of {0} bytes; --max-input-bytes raises it",
                          limits.maxBytes));
}

llvm::Expected<Input> Input::open(StringRef path, InputLimits limits) {
  namespace fs = llvm::sys::fs;
  bool isStdin = path == "-";
  StringRef name = isStdin ? "<stdin>" : path;
  llvm::Expected<fs::file_t> file =
      isStdin ? fs::getStdinHandle() : fs::openNativeFileForRead(path);
  if (!file)
    return cannotRead(name, toString(file.takeError()));
  std::shared_ptr<void> close(nullptr, [&](void *) {
    if (!isStdin)
      (void)fs::closeFile(*file);
  });

  // A pipe has no size, so the limit is checked again as it is read.
  std::string bytes;
  if (fs::file_status status; !fs::status(*file, status)) {
    if (status.getSize() > limits.maxBytes)
      return tooLarge(name, limits);
    bytes.reserve(status.getSize());
  }
  std::array<char, 1 << 16> chunk;
  while (true) {
    llvm::Expected<size_t> count = fs::readNativeFile(*file, chunk);
    if (!count)
      return cannotRead(name, toString(count.takeError()));
    if (*count == 0)
      return fromBytes(std::move(bytes), name, limits);
    if (bytes.size() + *count > limits.maxBytes)
      return tooLarge(name, limits);
    bytes.append(chunk.data(), *count);
  }
}

llvm::Expected<Input> Input::fromBytes(std::string bytes, StringRef name, InputLimits limits) {
  if (bytes.size() > limits.maxBytes)
    return tooLarge(name, limits);
  auto impl = std::make_unique<Impl>();
  impl->name = name;
  impl->limits = limits;
  if (isBytecode(llvm::MemoryBufferRef(bytes, name))) {
    impl->bytecode = std::move(bytes);
    impl->index.stages.push_back({.synchronized = true, .runnable = true});
    return Input(std::move(impl));
  }
  llvm::Expected<std::string> text = decode(bytes);
  if (!text)
    return cannotRead(name, toString(text.takeError()));
  impl->text = std::move(*text);
  if (bytes != impl->text && !StringRef(bytes).contains('\0') &&
      llvm::count(bytes, '\n') == llvm::count(impl->text, '\n'))
    impl->original = std::move(bytes);
  impl->dumps = findDumps(impl->text);
  impl->index = findStages(impl->dumps);
  return Input(std::move(impl));
}

Input::Input(std::unique_ptr<Impl> impl) : impl(std::move(impl)) {}
Input::Input(Input &&) noexcept = default;
Input &Input::operator=(Input &&) noexcept = default;
Input::~Input() = default;

StringRef Input::name() const { return impl->name; }
StringRef Input::text() const { return impl->text; }
ArrayRef<Stage> Input::stages() const { return impl->index.stages; }

std::string Input::edited(ArrayRef<Edit> edits) const {
  return applyEdits(impl->original.empty() ? impl->text : impl->original, edits);
}

void Input::addTo(llvm::SourceMgr &sources) const {
  sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(text(), name()), SMLoc());
}

bool Input::isCompilerInput() const {
  return llvm::any_of(impl->index.texts, [](const StageText &text) {
    return text.obstacle && text.obstacle->kind == Obstacle::CompilerInput;
  });
}

const Stage *Input::Impl::chooseDefault(MLIRContext &context) const {
  const Stage &last = index.stages.back();
  if (last.pass.empty())
    return &last;

  const Stage *chosen = findLast([](const Stage &s) { return s.runnable && s.synchronized; });
  if (chosen) {
    if (chosen->attempt != last.attempt)
      emitWarning(locate(*chosen, context))
          << "reading attempt " << chosen->attempt << " of " << last.attempt
          << ": the compiler's last attempt has no complete stage with sync";
    return chosen;
  }

  // The stage that comes nearest to running best explains what the log lacks.
  auto nearness = [&](const Stage &stage) {
    const std::optional<Obstacle> &obstacle = index.texts[&stage - index.stages.data()].obstacle;
    Obstacle::Kind kind = obstacle ? obstacle->kind : Obstacle::Incomplete;
    return std::tuple(kind == Obstacle::Incomplete && stage.synchronized, stage.runnable, kind,
                      stage.line);
  };
  return &*llvm::max_element(
      index.stages, [&](const Stage &a, const Stage &b) { return nearness(a) < nearness(b); });
}

const Stage *Input::Impl::chooseNamed(StringRef wanted, MLIRContext &context) const {
  auto isRun = [&](const Stage &s) { return StringRef(s.name).split('#').first == wanted; };
  const Stage *chosen = findLast([&](const Stage &s) { return s.name == wanted; });
  if (!chosen)
    chosen = findLast([&](const Stage &s) { return isRun(s) && s.runnable; });
  if (!chosen)
    chosen = findLast(isRun);
  if (!chosen)
    chosen = findLast([&](const Stage &s) { return s.pass == wanted; });
  if (chosen)
    return chosen;

  InFlightDiagnostic error = emitError(locate(index.stages.front(), context));
  error << "there is no stage '" << wanted << "'";
  if (index.stages.front().pass.empty()) {
    error << ": the file is not a compiler log";
    return nullptr;
  }
  llvm::SetVector<StringRef> passes;
  for (const Stage &stage : index.stages)
    if (stage.runnable && stage.synchronized)
      passes.insert(StringRef(stage.name).split('#').first);
  if (!passes.empty())
    error.attachNote() << "stages with sync that can be run: " << llvm::join(passes, ", ");
  return nullptr;
}

ReadResult Input::read(const Stage &stage, MLIRContext &context, ReadOptions options) const {
  Reader reader(impl->name, impl->text, impl->limits, options, context);
  if (!impl->bytecode.empty())
    return reader.readBytecode(impl->bytecode);
  // Lines rise from stage to stage, and identify a copy of one too.
  const Stage *own =
      llvm::partition_point(stages(), [&](const Stage &other) { return other.line < stage.line; });
  assert(own != stages().end() && "not a stage of this input");
  return reader.readStage(impl->index.texts[own - stages().begin()]);
}

ReadResult Input::read(StringRef stageName, MLIRContext &context, ReadOptions options) const {
  const Stage *stage =
      stageName.empty() ? impl->chooseDefault(context) : impl->chooseNamed(stageName, context);
  if (!stage)
    return {};
  if (!stage->pass.empty() && stage->runnable && !stage->synchronized)
    emitWarning(impl->locate(*stage, context))
        << "reading stage '" << stage->name << "', but the compiler had not inserted sync by then";
  return read(*stage, context, options);
}

ReadResult readModule(StringRef bytes, StringRef name, MLIRContext &context, StringRef stageName) {
  llvm::Expected<Input> input = Input::fromBytes(bytes.str(), name);
  if (input)
    return input->read(stageName, context);
  emitError(UnknownLoc::get(&context), toString(input.takeError()));
  return {};
}

} // namespace hivm
