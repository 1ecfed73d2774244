// The classes of the ops that broadcast, reduce, scan and shuffle.

#pragma once

#include "hivm/Dialect/HIVM/HIVM.h"

#define GET_OP_CLASSES
#include "hivm/Dialect/HIVM/VectorOps.h.inc"
