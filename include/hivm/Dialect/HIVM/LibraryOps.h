// The classes of the ops that stand for a routine of a library.

#pragma once

#include "hivm/Dialect/HIVM/HIVM.h"

#define GET_OP_CLASSES
#include "hivm/Dialect/HIVM/LibraryOps.h.inc"
