// Stands in front of the toolkit's header, which only declares what this one defines.

#pragma once

#include "impl/simt_api/math_functions_impl.h"
