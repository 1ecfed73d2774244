// The descriptions that the rows of builtins.def name.

#pragma once

#include "Call.h"

namespace hivm::sem::cce {

// Copies.cpp
void copyBlocks(Call &call);
void copyToTable(Call &call);
/// `type` is that of the padding.
void loadBytes(Call &call, ElementType type);
void storeBytes(Call &call);
void copyToFractals(Call &call, ElementType type);
/// The same with strides in a register. If it `isTransposed`, GM holds each matrix by columns.
void copyMatrices(Call &call, bool isTransposed);
void copyToVectorCore(Call &call);
void copyDimensions(Call &call, ElementType type);

// CubeLoads.cpp
void loadFractals(Call &call);
void loadSquares(Call &call, ElementType type);
void loadWindow(Call &call, ElementType type);
void loadScales(Call &call);
void loadSparse(Call &call);
void loadImage(Call &call, ElementType type);
void fillMatrix(Call &call);

// Products.cpp
enum class Factors : uint8_t { Plain, Sparse, Scaled };
void multiply(Call &call, ElementType type, Factors factors = Factors::Plain);
void fixpipe(Call &call, ElementType type);
void setFixpipeTables(Call &call);

// Lanewise.cpp
void lanewise(Call &call, std::vector<Lanewise::Step> steps);
void shiftRight(Call &call);
void copyLanes(Call &call);
void convert(Call &call, ElementType from, ElementType to, Rounding rounding);
void dequantize(Call &call);
/// It fills this `half` of each block.
void requantize(Call &call, bool hasTable, int half);
void compare(Call &call, Function function);
void choose(Call &call);
void moveCompareMask(Call &call);

// AcrossLanes.cpp
enum class Over : uint8_t { Pair, Block, Repeat };
void reduce(Call &call, Function function, Over over);
void broadcastToBlocks(Call &call);
void transposeSquare(Call &call);
void gatherElements(Call &call);
void gatherBlocks(Call &call);
void compress(Call &call);
void sortRepeats(Call &call);
void merge(Call &call);
void setAddresses(Call &call);
void loadAddresses(Call &call);
void transposeBlocks(Call &call, ElementType type);

} // namespace hivm::sem::cce
