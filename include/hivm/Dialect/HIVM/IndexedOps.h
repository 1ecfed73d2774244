// The classes of the ops that reach global memory through computed offsets.

#pragma once

#include "hivm/Dialect/HIVM/HIVM.h"

#define GET_OP_CLASSES
#include "hivm/Dialect/HIVM/IndexedOps.h.inc"
