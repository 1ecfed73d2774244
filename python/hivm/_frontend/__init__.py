"""The compiler behind `@hivm.jit`. Each module uses only those above it.

| Module | Job |
|---|---|
| errors, dtypes, values | located errors; element types and promotion; what an expression can be |
| memory | lifetimes and addresses of on-chip buffers |
| emitter | where ops go, on which core, and with what location |
| scalars, vector | ops of the scalar unit and of the vector unit |
| arithmetic | operators, which keep indices affine and masks rectangular where they can |
| loads, cube, stores | global memory, products, and the way between the two kinds of core |
| merging, liveness | variables that pass through loops and branches |
| source, function | a function's syntax tree, and `kernel[grid](...)` |
| expressions, statements | the walk of that tree |
| compiler | a whole kernel; `function` loads it on the first launch |
"""
