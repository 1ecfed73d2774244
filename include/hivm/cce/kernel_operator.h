// Ascend C's basic API, over the builtins. docs/ascendc.md lists what it has.

#pragma once

#include "hivm_api/casts.h"
#include "hivm_api/copies.h"
#include "hivm_api/cube.h"
#include "hivm_api/queues.h"
#include "hivm_api/rearrangements.h"
#include "hivm_api/reductions.h"
#include "hivm_api/selection.h"
#include "hivm_api/signals.h"
#include "hivm_api/tensor_dump.h"
#include "kernel_operator_list_tensor_intf.h"
