// One of the names under which kernels include this.

#pragma once

#include "hivm_api/debug.h"
