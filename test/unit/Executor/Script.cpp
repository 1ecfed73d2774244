// The sites and ABI calls behind each op of a script.

#include "Script.h"

namespace hivm::rt::test {

Script::Script(Arch arch) {
  launch.target = Target::of(arch);
  launch.hasSyncUnit = true;
}

SiteId Script::addSite(std::string op, bool isSync) {
  auto id = SiteId(sites.size());
  sites.push_back({.op = std::move(op), .location = {"k.mlir", id + 1, 1}, .isSync = isSync});
  return id;
}

Op Script::sync(std::string op, std::function<void(SiteId, int64_t)> call) {
  SiteId site = addSite(std::move(op), true);
  return {[=](int64_t i) { call(site, i); }, {site}};
}

Op Script::set(Pipe source, Pipe destination, Value id) {
  SiteId site = addSite("hivm.hir.set_flag", true);
  return {[=](int64_t i) { hivm_rt_set_flag(site, int(source), int(destination), id(i)); }, {site}};
}

Op Script::wait(Pipe source, Pipe destination, Value id) {
  SiteId site = addSite("hivm.hir.wait_flag", true);
  return {[=](int64_t i) { hivm_rt_wait_flag(site, int(source), int(destination), id(i)); },
          {site}};
}

Op Script::flag(Pipe source, Pipe destination, Value id) {
  return sequence({set(source, destination, id), wait(source, destination, id)});
}

Op Script::barrier(Pipe pipe) {
  return sync("hivm.hir.pipe_barrier",
              [=](SiteId site, int64_t) { hivm_rt_pipe_barrier(site, int(pipe)); });
}

Op Script::lockMutex(Pipe pipe, int id, bool blocking) {
  return sync("hivm.hir.get_buf",
              [=](SiteId site, int64_t) { hivm_rt_mutex_lock(site, int(pipe), id, blocking); });
}

Op Script::unlockMutex(Pipe pipe, int id, bool blocking) {
  return sync("hivm.hir.rls_buf",
              [=](SiteId site, int64_t) { hivm_rt_mutex_unlock(site, int(pipe), id, blocking); });
}

Op Script::crossSet(Pipe pipe, Value id, CrossCoreMode mode) {
  return sync("hivm.hir.sync_block_set", [=](SiteId site, int64_t i) {
    hivm_rt_cross_set(site, int(mode), int(pipe), id(i));
  });
}

Op Script::crossWait(Pipe pipe, Value id, CrossCoreMode mode) {
  return sync("hivm.hir.sync_block_wait", [=](SiteId site, int64_t i) {
    hivm_rt_cross_wait(site, int(mode), int(pipe), id(i));
  });
}

Op Script::issue(std::string op, std::vector<Argument> arguments, std::vector<Phase> phases,
                 decltype(Site::attributes) attributes) {
  SiteId id = addSite(std::move(op));
  Site &site = sites.back();
  site.phases = std::move(phases);
  site.attributes = std::move(attributes);
  std::vector<Value> values;
  for (const Argument &argument : arguments) {
    auto first = unsigned(site.words.size());
    if (const auto *region = std::get_if<Region>(&argument.value)) {
      site.operands.push_back({argument.name, region->type, region->sizes.size(), first});
      site.words.insert(site.words.end(), {region->handle, 0, 0});
      site.words.insert(site.words.end(), region->sizes.begin(), region->sizes.end());
      site.words.insert(site.words.end(), region->strides.begin(), region->strides.end());
      site.dynamicWords.push_back(first + 1);
      values.push_back(region->base);
    } else {
      site.operands.push_back({argument.name, ElementType::I64, std::nullopt, first});
      site.words.push_back(0);
      site.dynamicWords.push_back(first);
      values.push_back(std::get<Value>(argument.value));
    }
  }
  return {[=](int64_t i) {
            std::array<int64_t, 24> words;
            for (size_t index = 0; index < values.size(); ++index)
              words[index] = values[index](i);
            hivm_rt_issue(id, words.data());
          },
          {id}};
}

Op Script::access(Pipe pipe, AccessKind kind, Region region) {
  return issue("test.access", {{"data", std::move(region)}}, {{pipe, {{0, kind}}}});
}

Op Script::move(std::string_view mnemonic, Pipe pipe, Region source, Region destination) {
  return issue("hivm.hir." + std::string(mnemonic),
               {{"src", std::move(source)}, {"dst", std::move(destination)}},
               {{pipe, {{0, AccessKind::Read}, {1, AccessKind::Write}}}});
}

Op Script::load(Region region, std::function<void(int64_t)> use) {
  SiteId site = addSite("memref.load");
  sites.back().operands = {{.type = region.type}};
  sites.back().feedsControl = bool(use);
  return {[=](int64_t i) {
            int64_t value = hivm_rt_load(site, region.handle, region.base(i), 0);
            if (use)
              use(value);
          },
          {site}};
}

Op Script::store(Region region, Value value, Origin origin) {
  SiteId site = addSite("memref.store");
  sites.back().operands = {{.type = region.type}};
  sites.back().origin = std::move(origin);
  return {[=](int64_t i) { hivm_rt_store(site, region.handle, region.base(i), 0, value(i)); },
          {site}};
}

Op Script::spin(Region region) {
  SiteId site = load(region, [](int64_t) {}).sites[0];
  return {[=](int64_t i) {
            while (!hivm_rt_load(site, region.handle, region.base(i), 0))
              ;
          },
          {site}};
}

Op Script::giveUp(std::string reason) {
  SiteId site = addSite("test.unknown");
  sites.back().attributes["reason"] = std::move(reason);
  return {[=](int64_t) { hivm_rt_give_up(site); }, {site}};
}

Op Script::sequence(Ops body) {
  Op all;
  for (const Op &op : body)
    all.sites.insert(all.sites.end(), op.sites.begin(), op.sites.end());
  all.run = [body = std::move(body)](int64_t i) {
    for (const Op &op : body)
      op.run(i);
  };
  return all;
}

Op Script::when(Value condition, Ops body) {
  Op all = sequence(std::move(body));
  all.run = [=, run = all.run](int64_t i) {
    if (condition(i))
      run(i);
  };
  return all;
}

Op Script::loop(int64_t count, Ops body) {
  SiteId site = addSite("scf.for");
  sites.back().attributes["variable"] = "i";
  Op all = sequence(std::move(body));
  for (SiteId inner : all.sites)
    sites[inner].loops.insert(sites[inner].loops.begin(), site);
  all.sites.push_back(site);
  all.run = [=, run = all.run](int64_t) {
    for (int64_t i = 0; i < count; ++i) {
      hivm_rt_iterate(site, i);
      run(i);
    }
  };
  return all;
}

Report Script::run(std::optional<Ops> cube, std::optional<Ops> vector) {
  auto program = [](const std::optional<Ops> &ops) -> std::function<void()> {
    if (!ops)
      return nullptr;
    return [run = sequence(*ops).run] { run(0); };
  };
  launch.sites = sites;
  launch.buffers = {&global};
  launch.cubeProgram = program(cube);
  launch.vectorProgram = program(vector);
  return rt::run(launch);
}

std::string kinds(const Report &report) {
  std::string names;
  for (const Finding &finding : report.findings)
    names += (names.empty() ? "" : " ") + std::string(name(finding.kind));
  return names;
}

std::string text(const Finding &finding) {
  std::string lines;
  auto add = [&](const Remark &remark) {
    lines += std::to_string(remark.location.line) + ": " + remark.message + "\n";
  };
  add(finding.primary);
  for (const Remark &note : finding.notes)
    add(note);
  if (finding.fix)
    add(*finding.fix);
  return lines;
}

Op doubleBufferedLoop(Script &s, int64_t iterations, Value base, int64_t step) {
  using enum Pipe;
  auto floats = [](Handle handle, Value start) {
    return Region{handle, std::move(start), {256}, {1}, ElementType::F32};
  };
  Region tile = floats(kFirstGlobalHandle, [=](int64_t i) { return base(i) + i * step; });
  Region in = floats(Handle(Space::UB), perSlot(1024));
  Region out = floats(Handle(Space::UB), perSlot(1024, 2048));
  Value id = perSlot();
  Phase add = {V, {{0, AccessKind::Read}, {1, AccessKind::Read}, {2, AccessKind::Write}}};
  return Script::sequence(
      {s.loop(2, {s.set(V, MTE2, id), s.set(MTE3, V, id)}),
       s.loop(iterations,
              {s.wait(V, MTE2, id), s.move("load", MTE2, tile, in), s.flag(MTE2, V),
               s.wait(MTE3, V, id),
               s.issue("hivm.hir.vadd", {{"src", in}, {"src", in}, {"dst", out}}, {add}),
               s.set(V, MTE2, id), s.flag(V, MTE3), s.move("store", MTE3, out, tile),
               s.set(MTE3, V, id)}),
       s.loop(2, {s.wait(V, MTE2, id), s.wait(MTE3, V, id)})});
}

} // namespace hivm::rt::test
