// Carries the precompiled header that every MLIR-facing target reuses.
