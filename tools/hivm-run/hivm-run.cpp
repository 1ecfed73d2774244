// Runs an Ascend kernel on modelled cores, and checks its synchronisation.

#include "hivm/Driver/RunMain.h"

int main(int argc, char **argv) { return hivm::runMain(argc, argv); }
