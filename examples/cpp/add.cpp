// One vector core adds two arrays. Both flags use event 0: each pair of pipes has its own 8 ids.
//
// Usage: add [TARGET]

#include <hivm/AscendC/AscendC.h>

#include <iostream>

using namespace AscendC;

constexpr int kCount = 64;

static void add(GlobalTensor<float> x, GlobalTensor<float> y, GlobalTensor<float> z) {
  LocalTensor<float> a(TPosition::VECIN, 0, kCount), b(TPosition::VECIN, 256, kCount);
  LocalTensor<float> sum(TPosition::VECOUT, 512, kCount);

  DataCopy(a, x, kCount);
  DataCopy(b, y, kCount);
  asc_sync_notify(PIPE_MTE2, PIPE_V, EVENT_ID0);
  asc_sync_wait(PIPE_MTE2, PIPE_V, EVENT_ID0);
  Add(sum, a, b, kCount);
  asc_sync_notify(PIPE_V, PIPE_MTE3, EVENT_ID0);
  asc_sync_wait(PIPE_V, PIPE_MTE3, EVENT_ID0);
  DataCopy(z, sum, kCount);
}

int main(int argc, char **argv) {
  std::vector<float> x(kCount), y(kCount), z(kCount), expected(kCount);
  for (int i = 0; i < kCount; ++i) {
    x[i] = 0.25F * float(i);
    y[i] = 0.5F * float(kCount - i);
    expected[i] = x[i] + y[i];
  }

  using hivm::asc::Global;
  hivm::rt::Report report = hivm::asc::launch({.target = argc > 1 ? argv[1] : "dav-2201"}, add,
                                              Global{"x", x}, Global{"y", y}, Global{"z", z});
  hivm::asc::print(std::cout, report);
  std::cout << "z = " << z[0] << ", " << z[1] << ", ..., " << z.back() << '\n';
  return report.verdict() != hivm::rt::Verdict::Clean || z != expected;
}
