// A device function and a per-core global, which another file defines.

#pragma once

extern __BLOCK_LOCAL__ int visits;
__aicore__ void visit(__gm__ int *out);
