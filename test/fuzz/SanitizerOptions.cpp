// Lets instrumented code share a process with LLVM's libraries, which are not.

/// LLVM's inline allocators poison memory that its libraries then use without unpoisoning it.
extern "C" const char *__asan_default_options() {
  return "allow_user_poisoning=0:detect_container_overflow=0:detect_leaks=0:"
         "allocator_may_return_null=1:malloc_context_size=0:quarantine_size_mb=16";
}
