// One of the names under which kernels include this.

#pragma once

#include "asc_simt.h"
