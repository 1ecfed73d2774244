// The classes of the ops that compute each element from those at the same place.

#pragma once

#include "hivm/Dialect/HIVM/HIVM.h"

#define GET_OP_CLASSES
#include "hivm/Dialect/HIVM/ElementwiseOps.h.inc"
