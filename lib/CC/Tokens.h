// The syntax of Ascend C that is not C++, and that no macro can make C++.

#pragma once

namespace clang {
class Preprocessor;
} // namespace clang

namespace hivm::cc {

/// Has the parser read rewritten tokens. Each keeps its place in the source, so diagnostics do too.
void rewriteTokens(clang::Preprocessor &preprocessor);

} // namespace hivm::cc
