// What the builtins of SIMT functions ask of the runtime. A space is the number in `address_space`.

#pragma once

extern "C" {

/// Issues a SIMT function to V. Each thread passes `entry` a copy of the arguments.
void __hivm_simt_call(unsigned x, unsigned y, unsigned z, void (*entry)(const void *),
                      const void *arguments, unsigned long bytes);
/// From the host: launches the staged kernel as a SIMT function. Each shape is a `dim3`.
void __hivm_simt_launch(const void *blocks, const void *threads, unsigned long ubBytes,
                        void *stream);

void __hivm_simt_barrier();
void __hivm_simt_fence(bool reachesOtherBlocks);
/// Fills in the 32 `values` of the warp, with all ones for a lane that takes no part. Returns the
/// mask of those that do.
unsigned __hivm_simt_exchange(unsigned long value, unsigned long *values);
void __hivm_simt_read_idle_lane(unsigned lane);

enum __hivm_simt_atomic { __hivm_simt_computes, __hivm_simt_exchanges, __hivm_simt_swaps };
/// An atomic peeks at the value, and then either updates it or keeps it.
void __hivm_simt_peek(int space, unsigned long address, unsigned long bytes, void *value);
void __hivm_simt_update(int space, unsigned long address, unsigned long bytes, void *value,
                        __hivm_simt_atomic kind);
void __hivm_simt_keep(int space, unsigned long address, unsigned long bytes);

/// The `hivm::Space` that a pointer with no qualifier points into.
int __hivm_simt_space_of(unsigned long address);
}
