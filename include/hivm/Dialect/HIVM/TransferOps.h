// The classes of the ops that move data from one memory to another.

#pragma once

#include "hivm/Dialect/HIVM/HIVM.h"

#define GET_OP_CLASSES
#include "hivm/Dialect/HIVM/TransferOps.h.inc"
