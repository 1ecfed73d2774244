// The earlier name of hivm/Reports/Reporting.h.

#pragma once

#include "hivm/Reports/Reporting.h"
