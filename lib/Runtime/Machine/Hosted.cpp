// Runs an instruction whose body is the host's own code.

#include "Hosted.h"

#include "Machine.h"

namespace hivm::rt {

namespace {

constinit thread_local RunningInstruction *running = nullptr;

class HostedKernel final : public Kernel {
  void run(Instruction &instruction) override {
    running = static_cast<RunningInstruction *>(&instruction);
    SiteId own = running->place().site;
    instruction.site->body(instruction.words);
    moveInstructionTo(own);
  }
};

} // namespace

std::unique_ptr<Kernel> makeHostedKernel() { return std::make_unique<HostedKernel>(); }

Instruction &runningInstruction() { return *running; }

void moveInstructionTo(SiteId site) {
  running->site = &Machine::active->sites[site];
  running->access.place.site = site;
}

void reportInnerRace(SiteId other, const View &bytes, std::string_view message,
                     std::string_view note, std::string fix) {
  Reporter &reporter = Machine::active->reporter;
  const Place &place = running->place();
  Finding *finding = reporter.add(FindingKind::Race, running->core, place, other);
  if (!finding)
    return;
  reporter.say(*finding, place, message);
  finding->buffer = bytes.buffer->name();
  finding->notes.push_back(reporter.remark(other, std::string(note)));
  finding->fix = reporter.remark(place.site, std::move(fix));
  reporter.explain(*finding, {*bytes.buffer, boundsOf(bytes)->low});
}

} // namespace hivm::rt
