// Compiles Ascend C into a host program whose kernels run on the executor, checked.

#include "hivm/CC/CCMain.h"

int main(int argc, const char **argv) { return hivm::ccMain(argc, argv); }
