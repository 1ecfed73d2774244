// Runs passes on HIVM kernels.

#include "hivm/Opt/OptMain.h"

int main(int argc, char **argv) { return hivm::optMain(argc, argv); }
