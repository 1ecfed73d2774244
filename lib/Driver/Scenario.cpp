// Reads the arguments that the command line gives, and makes buffers of them.

#include "Scenario.h"

#include "Compare.h"
#include "Elements.h"

#include "llvm/Support/FileSystem.h"

#include <numeric>

using namespace llvm;

namespace hivm {

Expected<NpyFile> NpyFile::open(StringRef path, const Parameter &parameter, size_t position) {
  auto fail = [&](const Twine &why) {
    return createStringError("cannot use '" + path + "': " + why);
  };
  // A device such as /dev/zero would be read until memory runs out.
  if (sys::fs::get_file_type(path) == sys::fs::file_type::character_file)
    return fail("it is a device");
  auto bytes = MemoryBuffer::getFile(path, /*IsText=*/false, /*RequiresNullTerminator=*/false);
  if (!bytes)
    return fail(bytes.getError().message());
  Expected<NpyArray> array = NpyArray::parse((*bytes)->getBuffer());
  if (!array)
    return fail(toString(array.takeError()));
  if (!array->holds(parameter.type))
    return fail(formatv("it holds {0}, but argument {1} takes {2}",
                        NpyArray::describe(array->dtype), parameter.describe(position),
                        NpyArray::describe(NpyArray::dtypeOf(parameter.type))));
  return NpyFile{std::move(*bytes), *array};
}

static Expected<size_t> findParameter(const Program &program, StringRef key) {
  ArrayRef<Parameter> parameters = program.parameters();
  size_t position;
  if (!key.getAsInteger(10, position) && position < parameters.size())
    return position;
  key.consume_front("%");
  SmallVector<std::string> all;
  for (auto [index, parameter] : enumerate(parameters)) {
    if (key == parameter.name || key == "arg" + std::to_string(index))
      return index;
    all.push_back(parameter.describe(index));
  }
  return createStringError(formatv("there is no argument '{0}'; {1} takes{2}{3}", key,
                                   program.name(), all.empty() ? " none" : ":\n  ",
                                   join(all, "\n  ")));
}

/// Decimal even with leading zeros, or hexadecimal after "0x".
static std::optional<int64_t> parseInteger(StringRef text) {
  text = text.trim();
  text.consume_front("+");
  if (text == "true" || text == "false")
    return text == "true";
  unsigned radix = text.contains_insensitive("0x") ? 0 : 10;
  int64_t value;
  uint64_t large;
  if (!text.getAsInteger(radix, value))
    return value;
  return text.getAsInteger(radix, large) ? std::nullopt : std::optional<int64_t>(large);
}

static Expected<int64_t> parseWord(StringRef text, rt::ElementType type) {
  double real;
  if (rt::isFloat(type))
    return to_float(text.trim(), real) && !text.trim().empty()
               ? Expected<int64_t>(encodeFloat(real, type))
               : createStringError("'" + text + "' is not a number");
  if (std::optional<int64_t> integer = parseInteger(text))
    return encodeInteger(*integer, type);
  return createStringError("'" + text + "' is not an integer");
}

Expected<Scenario::Value> Scenario::parseValue(size_t position, StringRef text) const {
  const Parameter &parameter = program->parameters()[position];
  if (!parameter.memref) {
    Expected<int64_t> word = parseWord(text, parameter.type);
    if (!word)
      return createStringError(toString(word.takeError()) + ", which argument " +
                               parameter.describe(position) + " needs");
    if (rt::isFloat(parameter.type))
      return double(readElement(&*word, 0, parameter.type));
    return *word;
  }
  if (text.consume_front("@"))
    return NpyFile::open(text, parameter, position);
  if (!text.consume_front("[") || !text.consume_back("]"))
    return createStringError("argument " + parameter.describe(position) +
                             " takes @file.npy, or its first elements as in [0,64]");
  Elements elements;
  if (!text.trim().empty())
    for (StringRef element : split(text, ','))
      if (Error error = parseWord(element, parameter.type).moveInto(elements.emplace_back()))
        return error;
  return elements;
}

Expected<Scenario> Scenario::parse(const Program &program, const ScenarioFlags &flags) {
  Scenario scenario(program);
  ArrayRef<Parameter> parameters = program.parameters();
  scenario.values.resize(parameters.size());
  scenario.rtol = flags.rtol;
  scenario.atol = flags.atol;

  auto addArgument = [&](size_t position, StringRef text) {
    return scenario.parseValue(position, text).moveInto(scenario.values[position]);
  };
  auto notBuffer = [&](size_t position) {
    return createStringError("argument " + parameters[position].describe(position) +
                             " is not a buffer");
  };
  auto addExpectation = [&](size_t position, StringRef path) -> Error {
    if (!parameters[position].memref)
      return notBuffer(position);
    path.consume_front("@");
    return NpyFile::open(path, parameters[position], position)
        .moveInto(scenario.expectations.emplace_back(position, NpyFile()).second);
  };
  auto addOutput = [&](size_t position, StringRef path) -> Error {
    if (!parameters[position].memref)
      return notBuffer(position);
    path.consume_front("@");
    scenario.outputs.emplace_back(position, path);
    return Error::success();
  };
  auto addSweep = [&](size_t position, StringRef range) -> Error {
    const Parameter &parameter = parameters[position];
    if (parameter.memref || rt::isFloat(parameter.type))
      return createStringError("argument " + parameter.describe(position) + " is not an integer");
    auto first = parseInteger(range.split("..").first),
         last = parseInteger(range.split("..").second);
    if (!first || !last || *first > *last)
      return createStringError("expected a range A..B, with A at most B");
    for (int64_t end : {*first, *last})
      if (Error error = encodeInteger(end, parameter.type).takeError())
        return error;
    erase_if(scenario.sweeps, [&](SweepRange &sweep) { return sweep.position == position; });
    scenario.sweeps.push_back({position, *first, *last});
    return Error::success();
  };

  struct Flag {
    StringRef name;
    ArrayRef<std::string> values;
    function_ref<Error(size_t, StringRef)> add;
  };
  for (const Flag &flag :
       {Flag{"arg", flags.arguments, addArgument},
        Flag{"expect", flags.expectations, addExpectation}, Flag{"out", flags.outputs, addOutput},
        Flag{"sweep", flags.sweeps, addSweep}}) {
    for (StringRef text : flag.values) {
      auto [key, value] = text.split('=');
      Expected<size_t> position =
          value.empty()
              ? createStringError("expected an argument's position or name, '=' and a value")
              : findParameter(program, key.trim());
      if (Error error = position ? flag.add(*position, value) : position.takeError())
        return createStringError("--" + flag.name + " " + text + ": " + toString(std::move(error)));
    }
  }
  return scenario;
}

Expected<std::vector<Argument>> Scenario::makeArguments(const rt::Limits &limits) const {
  std::vector<Argument> arguments(values.size());
  for (auto [position, value, parameter] : enumerate(values, program->parameters())) {
    auto fail = [&](const Twine &problem) {
      return createStringError("argument " + parameter.describe(position) + " " + problem);
    };
    if (auto *integer = std::get_if<int64_t>(&value)) {
      arguments[position] = *integer;
    } else if (auto *real = std::get_if<double>(&value)) {
      arguments[position] = *real;
    } else if (auto *elements = std::get_if<Elements>(&value)) {
      Expected<BufferArgument> argument = program->makeBuffer(position, limits);
      if (!argument)
        return argument.takeError();
      rt::Buffer &buffer = *argument->buffer;
      int64_t bytes = buffer.origin + bytesOf(int64_t(elements->size()), parameter.type);
      if (bytes > buffer.size() && !(buffer.grows() && buffer.growTo(bytes)))
        return fail(formatv("has no room for {0} elements", elements->size()));
      for (auto [index, word] : enumerate(*elements))
        writeElement(buffer.contents().data(), int64_t(index), parameter.type, word);
      buffer.setMarksOfBits(0, bytes * 8, 0);
      arguments[position] = *argument;
    } else if (auto *file = std::get_if<NpyFile>(&value)) {
      StringRef data = file->array.data;
      auto buffer = std::make_shared<rt::Buffer>(parameter.name, Space::GM, data.size());
      if (size_t(buffer->size()) < data.size())
        return fail("does not fit in memory");
      copy(data, reinterpret_cast<char *>(buffer->data()));
      buffer->isOutput = parameter.role == Parameter::Role::User;
      arguments[position] = BufferArgument{buffer, file->array.shape};
    }
  }
  return arguments;
}

std::vector<size_t> Scenario::inspected() const {
  std::vector<size_t> positions;
  append_range(positions, make_first_range(outputs));
  append_range(positions, make_first_range(expectations));
  return positions;
}

void Scenario::check(ArrayRef<Argument> arguments, rt::Report &report) const {
  auto bufferAt = [&](size_t position) -> rt::Buffer & {
    return *std::get<BufferArgument>(arguments[position]).buffer;
  };
  // A run that stopped early differs for that reason alone.
  if (any_of(report.findings, [](const rt::Finding &finding) {
        return finding.kind == rt::FindingKind::Deadlock ||
               finding.kind == rt::FindingKind::Incomplete;
      }))
    return;
  for (const auto &[position, file] : expectations) {
    const Parameter &parameter = program->parameters()[position];
    std::vector<std::string> differences =
        compare(bufferAt(position), parameter.type, file.array, rtol, atol);
    if (differences.empty())
      continue;
    rt::Finding finding{
        rt::FindingKind::Mismatch,
        program->remark(formatv("argument {0} differs from {1} {2}", parameter.describe(position),
                                file.bytes->getBufferIdentifier(), differences[0]))};
    for (const std::string &detail : drop_begin(differences))
      finding.notes.push_back(program->remark(detail));
    finding.buffer = parameter.name;
    report.findings.push_back(std::move(finding));
  }
}

std::vector<std::pair<std::string, NpyArray>>
Scenario::outputsOf(ArrayRef<Argument> arguments) const {
  std::vector<std::pair<std::string, NpyArray>> files;
  for (const auto &[position, path] : outputs) {
    const auto &argument = std::get<BufferArgument>(arguments[position]);
    auto *input = std::get_if<NpyFile>(&values[position]);
    NpyArray array =
        input ? input->array : NpyArray{NpyArray::dtypeOf(program->parameters()[position].type)};
    std::span<std::byte> contents = argument.buffer->contents();
    int64_t items = contents.size() / array.itemBytes();
    const std::vector<int64_t> &shape = argument.shape;
    bool fitsShape =
        std::reduce(shape.begin(), shape.end(), int64_t(1), std::multiplies()) == items;
    if (!input)
      array.shape = fitsShape && !argument.buffer->grows() ? shape : std::vector{items};
    array.data = {reinterpret_cast<char *>(contents.data()), size_t(items * array.itemBytes())};
    files.emplace_back(path, array);
  }
  return files;
}

} // namespace hivm
