// The obvious way to check a kernel's flags: a thread for each pipe and a semaphore for each flag,
// under ThreadSanitizer. This is the protocol of examples/double-buffer.mlir.
//
// It does less than hivm-run: no arithmetic, no global memory, and no scalar thread that issues.

#include <array>
#include <cstdlib>
#include <cstring>
#include <semaphore.h>
#include <thread>

namespace {

class Flag {
public:
  explicit Flag(unsigned sets = 0) { sem_init(&semaphore, 0, sets); }
  void set() { sem_post(&semaphore); }
  void wait() { sem_wait(&semaphore); }

private:
  sem_t semaphore;
};

using Tile = std::array<float, 256>;

struct Slot {
  Tile in, out;
  Flag inFree{1}, loaded, outFree{1}, added;
};

/// One checked range on each side, as an instruction is to hivm-run.
[[gnu::noinline]] void move(Tile &to, const Tile &from) { std::memcpy(&to, &from, sizeof(Tile)); }

} // namespace

/// Takes the iterations. Any second argument drops the "input is free" flag, to show a race.
int main(int argc, char **argv) {
  long iterations = argc > 1 ? std::strtol(argv[1], nullptr, 10) : 0;
  bool isBuggy = argc > 2;
  static std::array<Slot, 2> slots;
  static Tile x, y;

  auto pipe = [&](auto step) {
    return std::jthread([=] {
      for (long i = 0; i < iterations; ++i)
        step(slots[i % 2]);
    });
  };
  std::jthread mte2 = pipe([&](Slot &slot) {
    if (!isBuggy)
      slot.inFree.wait();
    move(slot.in, x);
    slot.loaded.set();
  });
  std::jthread v = pipe([](Slot &slot) {
    slot.loaded.wait();
    slot.outFree.wait();
    move(slot.out, slot.in);
    slot.inFree.set();
    slot.added.set();
  });
  std::jthread mte3 = pipe([](Slot &slot) {
    slot.added.wait();
    move(y, slot.out);
    slot.outFree.set();
  });
}
