// The classes of the ops that multiply matrices.

#pragma once

#include "hivm/Dialect/HIVM/HIVM.h"

#define GET_OP_CLASSES
#include "hivm/Dialect/HIVM/CubeOps.h.inc"
