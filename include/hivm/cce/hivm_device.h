// What a header can tell the checker, beside the instructions that it issues. Only for kernels.
// A space is the number in `address_space`, and a pipe a `pipe_t`.

#pragma once

extern "C" {

/// Says that these bytes of the running core are one buffer, set up by the running call. An access
/// that starts in it and leaves it is an `overrun`. Where buffers overlap, the one that ends last
/// counts. `name` may be null, and has to outlive the launch.
void __hivm_name_buffer(int space, unsigned long offset, unsigned long bytes, const char *name);
/// The same for a buffer of a queue, in which `EnQue` and `DeQue` order `producer` before
/// `consumer`, and `FreeTensor` and `AllocTensor` the reverse. Fixes then name those calls.
void __hivm_name_queue_buffer(int space, unsigned long offset, unsigned long bytes, int producer,
                              int consumer);
/// Forgets the buffers that the running core has named.
void __hivm_forget_buffers();

/// Reports a finding of the kind with this name, such as "bad-operand", at the running call.
void __hivm_report(const char *kind, const char *message);
/// Ends the launch as incomplete.
[[noreturn]] void __hivm_give_up(const char *reason);
/// Ends the launch, after a finding that it cannot go on from.
[[noreturn]] void __hivm_stop();

/// C's `printf`. A `half` has to be passed as a `double`.
void __hivm_printf(const char *format, ...);
}
