// Groups a log's dumps into stages, each a whole program at one point of the pipeline.
//
// A pass on functions prints one dump for each, and a nested pipeline takes a function through
// all its passes before the next. So the dumps of one stage lie apart, among those of others.

#include "Stages.h"

#include "Text.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSet.h"

using namespace llvm;

namespace hivm::syntax {
namespace {

constexpr StringLiteral kLowering = "convert-hivm-to-std";
constexpr StringLiteral kSyncPasses[] = {"hivm-graph-sync-solver", "hivm-inject-sync"};
/// With the above, passes that run once in a compile: a second run is another attempt.
constexpr StringLiteral kOtherSinglePasses[] = {kLowering, "convert-vector-to-hivmave"};

/// The dumps of one stage, in the log's order.
using Group = SmallVector<const Dump *, 2>;

bool isOfFunction(const Dump &dump) {
  return dump.banner && (!dump.isModule || !dump.subject.empty());
}

StringRef functionOf(const Dump &dump) {
  return dump.subject.empty() && !dump.definitions.empty() ? dump.definitions.front().name
                                                           : dump.subject;
}

std::string titleOf(const Dump &dump) { return ((dump.before ? "before:" : "") + dump.pass).str(); }

/// Groups the k-th dump from the end of every function. From the end, because an attempt that
/// failed early leaves extra dumps of its first functions.
void alignRuns(ArrayRef<const Dump *> dumps, std::vector<Group> &groups) {
  StringMap<size_t> seen;
  size_t first = groups.size();
  for (const Dump *dump : reverse(dumps)) {
    size_t index = first + seen[functionOf(*dump)]++;
    groups.resize(std::max(groups.size(), index + 1));
    groups[index].push_back(dump);
  }
  for (Group &group : drop_begin(groups, first))
    std::reverse(group.begin(), group.end());
}

/// Groups dumps of one pass that have no dump of a module between them.
void groupRuns(ArrayRef<const Dump *> dumps, std::vector<Group> &groups) {
  StringMap<size_t> runs;
  for (const Dump *dump : dumps)
    ++runs[functionOf(*dump)];
  // Equal counts line up in whatever order threads printed them.
  if (all_of(runs, [&](const auto &entry) { return entry.second * runs.size() == dumps.size(); }))
    return alignRuns(dumps, groups);

  // Otherwise a new round starts when a function comes back after another.
  StringSet<> inRound;
  size_t start = 0;
  for (auto [i, dump] : enumerate(dumps)) {
    StringRef function = functionOf(*dump);
    if (inRound.contains(function) && function != functionOf(*dumps[i - 1])) {
      alignRuns(dumps.slice(start, i - start), groups);
      inRound.clear();
      start = i;
    }
    inRound.insert(function);
  }
  alignRuns(dumps.drop_front(start), groups);
}

std::vector<Group> groupDumps(ArrayRef<Dump> dumps) {
  std::vector<Group> groups;
  StringMap<std::vector<const Dump *>> byPass;
  auto flush = [&] {
    for (const auto &entry : byPass)
      groupRuns(entry.second, groups);
    byPass.clear();
  };
  for (const Dump &dump : dumps) {
    if (dump.followsError || !isOfFunction(dump))
      flush();
    if (isOfFunction(dump))
      byPass[titleOf(dump)].push_back(&dump);
    else
      groups.push_back({&dump});
  }
  flush();
  sort(groups, [](const Group &a, const Group &b) { return a.front() < b.front(); });
  return groups;
}

/// The groups at which an attempt starts, and then the number of groups.
SmallVector<size_t> findAttempts(ArrayRef<Group> groups) {
  SmallVector<size_t> starts = {0};
  StringMap<size_t> lastRun;
  // The first return to the log's opening pass since a pass that runs once; 0 if there is none.
  size_t reopening = 0;
  size_t first = groups.size() > 1 && groups.front().front()->pass == kUnknownPass;
  for (auto [i, group] : enumerate(groups)) {
    const Dump &dump = *group.front(), &opening = *groups[starts.back()].front();
    std::string title = titleOf(dump);
    if (i > first && title == titleOf(*groups[first].front())) {
      bool repeatsInput = dump.isModule && dump.tensor && dump.text == opening.text;
      if (dump.followsError || repeatsInput)
        starts.push_back(i);
      reopening = reopening ? reopening : i;
    }
    if (!is_contained(kSyncPasses, dump.pass) && !is_contained(kOtherSinglePasses, dump.pass))
      continue;
    auto [previous, isFirst] = lastRun.try_emplace(title, i);
    if (!isFirst && previous->second >= starts.back())
      starts.push_back(reopening ? reopening : i);
    previous->second = i;
    reopening = 0;
  }
  starts.push_back(groups.size());
  return starts;
}

/// Calls `visit` with each function that `text` calls and each global that it reads.
void forEachReference(StringRef text, function_ref<void(StringRef)> visit) {
  for (size_t at = text.find('@'); at != StringRef::npos; at = text.find('@', at + 1)) {
    StringRef before = text.take_front(at), rest = text.drop_front(at + 1);
    if (before.ends_with("call ") || before.ends_with("callee = ") ||
        before.ends_with("get_global ") || before.ends_with("<{name = "))
      visit(rest.consume_front("\"") ? rest.split('"').first : rest.take_while(isNameChar));
  }
}

/// Whether the line of `text` on which `callee` stands calls a vector function.
bool isVectorCall(StringRef callee, StringRef text) {
  return text.substr(callee.end() - text.begin()).split('\n').first.contains(kVectorFunctionMark);
}

/// Whether `text` declares the vendor's library functions in place of HIVM's data ops.
bool callsLibrary(StringRef text) {
  return text.contains("llvm.emit_c_interface") && text.contains("hacc.always_inline") &&
         !text.contains(" outs(") && !text.contains("\"hivm.hir.load\"(") &&
         !text.contains("\"hivm.hir.store\"(");
}

bool holdsSync(const Dump *dump) {
  // A kernel can have barriers of its own before memory is planned and sync inserted.
  return dump->text.contains("hivm.hir.set_flag") ||
         (dump->text.contains("hivm.hir.pipe_barrier") && !dump->text.contains("memref.alloc("));
}

bool isKernel(Part part) {
  StringRef text = part.definition->text;
  return text.contains("hacc.entry") ||
         (!text.contains("#hacc.function_kind<HOST>") && !text.contains(kVectorFunctionMark));
}

/// "AIC" or "AIV" for an entry that its attributes make a half of a mixed kernel, else "".
StringRef halfOf(Part part) {
  StringRef text = part.definition->text, core = text.split("#hivm.func_core_type<").second;
  return text.contains("hacc.entry") && text.contains("hivm.part_of_mix") ? core.take_front(3) : "";
}

std::optional<Obstacle> findObstacle(const Group &group, const StageText &text, bool lowered) {
  const Dump &first = *group.front();
  const char *start = first.banner ? first.banner : first.text.begin();
  // The compiler's input need not use a tensor, and older compilers keep its mark to the end.
  if (size_t at = first.banner ? StringRef::npos : first.text.find("global_kernel = ");
      at != StringRef::npos && (first.tensor || !first.text.contains("#hivm.address_space<")))
    return Obstacle{Obstacle::CompilerInput, first.text.begin() + at,
                    "this is the input of the vendor's compiler (a .ttadapter), which has no "
                    "pipes or sync yet"};
  const char *tensor = text.whole ? text.whole->tensor : nullptr;
  for (Part part : text.parts)
    tensor = tensor ? tensor : part.definition->tensor;
  if (tensor)
    return Obstacle{Obstacle::TensorLevel, tensor,
                    "this IR works on tensors, and sync can be checked only once they are buffers"};
  if (lowered || callsLibrary(first.text))
    return Obstacle{Obstacle::Lowered, start,
                    "this IR is past convert-hivm-to-std, which turns data ops into library calls"};
  for (const Dump *dump : group) {
    if (dump->cut)
      return Obstacle{Obstacle::Incomplete, dump->cut,
                      "the IR ends too early: it is truncated, or lacks a closing bracket"};
    if (dump->passFailed)
      return Obstacle{Obstacle::Incomplete, dump->banner,
                      "the pass failed, and left its output unfinished"};
  }
  if (first.empty())
    return Obstacle{Obstacle::Incomplete, start, "the file holds no IR"};
  return std::nullopt;
}

/// For a few passes, vector types say where lanes are to sit, but loads and stores do not yet put
/// them there. Such a function would seem to touch twice the bytes.
std::optional<Obstacle> findPendingLayout(const StageText &text) {
  SmallVector<StringRef> pieces = {text.whole ? text.whole->text : ""};
  for (Part part : text.parts)
    pieces.push_back(part.definition->text);
  for (StringRef piece : pieces)
    if (size_t at = piece.find("#ave.vector_layout<"); at != StringRef::npos)
      return Obstacle{Obstacle::Incomplete, piece.begin() + at,
                      "the compiler is halfway through laying out this function's registers"};
  return std::nullopt;
}

/// Makes the stages of one attempt.
class AttemptBuilder {
public:
  AttemptBuilder(ArrayRef<Group> groups, unsigned attempt) : groups(groups), attempt(attempt) {
    std::vector<const Dump *> dumps;
    for (const Group &group : groups)
      append_range(dumps, group);
    sort(dumps);
    for (const Dump *dump : dumps) {
      showsSyncPass |= is_contained(kSyncPasses, dump->pass);
      if (dump->cut || dump->passFailed)
        continue;
      if (dump->isModule)
        modules.push_back({dump, nullptr});
      for (const Definition &definition : dump->definitions)
        if (!definition.tensor)
          versions[definition.name].push_back({dump, &definition});
    }
  }

  void addStagesTo(Stages &result) {
    bool pastSync = false, pastLowering = false;
    for (const Group &group : groups) {
      const Dump &first = *group.front();
      bool isSyncPass = is_contained(kSyncPasses, first.pass);
      bool isLowering = first.pass == kLowering;
      StageText text = locate(group, isLowering ? !first.before : pastLowering);
      bool synchronized =
          showsSyncPass ? pastSync || (isSyncPass && !first.before) : any_of(group, holdsSync);
      result.stages.push_back({titleOf(first), first.pass.str(), first.before, attempt, first.line,
                               synchronized, !text.obstacle});
      result.texts.push_back(std::move(text));
      pastSync |= isSyncPass;
      pastLowering |= isLowering;
    }
  }

private:
  /// The last of `parts` up to `dump`, or else the first after it.
  static const Part *nearest(ArrayRef<Part> parts, const Dump *dump) {
    const Part *after = partition_point(parts, [&](Part part) { return part.dump <= dump; });
    return parts.empty() ? nullptr : after == parts.begin() ? after : after - 1;
  }

  StageText locate(const Group &group, bool lowered) const {
    StageText text;
    const Dump &first = *group.front();
    if (!isOfFunction(first)) {
      text.whole = &first;
    } else {
      for (const Dump *dump : group)
        for (const Definition &definition : dump->definitions)
          if (dump->subject.empty() || definition.name == dump->subject)
            text.parts.push_back({dump, &definition});
      if (const Part *module = nearest(modules, &first))
        text.header = module->dump;
    }
    text.obstacle = findObstacle(group, text, lowered);
    if (!text.obstacle && !text.whole)
      text.obstacle = complete(text, first);
    if (!text.obstacle && first.banner)
      text.obstacle = findPendingLayout(text);
    return text;
  }

  /// The name of the half that has to be in the stage with `part`, or "".
  std::string findOtherHalf(Part part, const StageText &text) const {
    StringRef kernel = part.definition->name;
    if (kernel.consume_back("_mix_aic"))
      return (kernel + "_mix_aiv").str();
    if (kernel.consume_back("_mix_aiv"))
      return (kernel + "_mix_aic").str();
    StringRef core = halfOf(part);
    auto isOther = [&](Part other) { return !halfOf(other).empty() && halfOf(other) != core; };
    if (core.empty() || any_of(text.parts, isOther))
      return "";
    for (const auto &[name, parts] : versions)
      if (isOther(parts.back()))
        return name.str();
    return "";
  }

  /// Adds what the stage's functions refer to, and checks that they make a program.
  std::optional<Obstacle> complete(StageText &text, const Dump &first) const {
    if (none_of(text.parts, isKernel))
      return Obstacle{Obstacle::Incomplete, first.banner,
                      "this stage has only helper functions, and no kernel"};
    StringSet<> defined;
    for (Part part : text.parts)
      defined.insert(part.definition->name);
    for (Part part : text.parts)
      if (std::string other = findOtherHalf(part, text); !other.empty() && !defined.contains(other))
        return Obstacle{Obstacle::Incomplete, part.definition->text.begin(),
                        "this stage lacks @" + other + ", the other half of this mixed kernel"};

    std::optional<Obstacle> missing;
    for (size_t i = 0; i < text.parts.size() && !missing; ++i) {
      StringRef caller = text.parts[i].definition->text;
      forEachReference(caller, [&](StringRef symbol) {
        if (!defined.insert(symbol).second)
          return;
        if (auto found = versions.find(symbol); found != versions.end())
          text.parts.push_back(*nearest(found->second, &first));
        else if (!missing && !isVectorCall(symbol, caller))
          missing = {Obstacle::Incomplete, symbol.begin() - 1, describeMissing(symbol)};
      });
    }
    return missing;
  }

  ArrayRef<Group> groups;
  unsigned attempt;
  bool showsSyncPass = false;
  std::vector<Part> modules;
  /// Every bufferized dump of each symbol.
  StringMap<std::vector<Part>> versions;
};

} // namespace

std::string describeMissing(StringRef symbol) {
  return ("the file does not define @" + symbol + "; a dump of single functions leaves it out")
      .str();
}

Stages findStages(ArrayRef<Dump> dumps) {
  std::vector<Group> groups = groupDumps(dumps);
  SmallVector<size_t> starts = findAttempts(groups);
  Stages result;
  for (size_t i = 1; i < starts.size(); ++i)
    AttemptBuilder(ArrayRef(groups).slice(starts[i - 1], starts[i] - starts[i - 1]), i)
        .addStagesTo(result);

  StringMap<unsigned> total, seen;
  for (const Stage &stage : result.stages)
    ++total[stage.name];
  for (Stage &stage : result.stages)
    if (total[stage.name] > 1)
      stage.name += "#" + std::to_string(++seen[stage.name]);
  return result;
}

} // namespace hivm::syntax
