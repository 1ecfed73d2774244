// A device function that another file defines, and a per-core global that each file does.

#pragma once

[[block_local]] int visits;
__aicore__ void visit(__gm__ int *out);
