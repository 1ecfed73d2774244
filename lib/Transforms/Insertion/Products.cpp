// The M to MTE1 flags that guard the two halves of L0A and L0B.
//
// On dav-3510 a kernel must prime them. On dav-2201 a product primes its own if it is given none,
// but then it cannot load its operands until the product before it has ended.

#include "Stages.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

namespace hivm::insertion {

/// Includes those of the functions that `root` calls.
static void findProducts(Operation *root, Arch arch, llvm::SetVector<DataOp> &products,
                         bool &hasFlags, DenseSet<Operation *> &visited) {
  root->walk([&](Operation *op) {
    if (auto data = dyn_cast<DataOp>(op); data && getL0Handshake(data, arch))
      products.insert(data);
    if (auto set = dyn_cast<SetFlagOp>(op))
      hasFlags |= set.getSetPipe() == Pipe::M && set.getWaitPipe() == Pipe::MTE1 &&
                  getConstantIntValue(set.getId()).value_or(0) <= 1;
    if (auto call = dyn_cast<func::CallOp>(op))
      if (Operation *callee = call.resolveCallable(); callee && visited.insert(callee).second)
        findProducts(callee, arch, products, hasFlags, visited);
  });
}

/// Makes each product start in the half that the one before it did not use.
static void alternateHalves(ArrayRef<DataOp> products, Arch arch) {
  auto loopOf = [](DataOp product) { return product->getParentOfType<scf::ForOp>(); };
  DenseMap<Operation *, unsigned> perLoop;
  for (DataOp product : products)
    ++perLoop[loopOf(product)];
  for (auto [index, product] : llvm::enumerate(products)) {
    OpBuilder builder(product);
    Location location = product->getLoc();
    L0Handshake handshake = *getL0Handshake(product, arch);
    Value counter = createId(builder, location, index % 2);
    if (scf::ForOp loop = loopOf(product); loop && perLoop[loop] % 2)
      counter = arith::AddIOp::create(builder, location, createIteration(builder, loop), counter);
    setSlot(product, arch, *handshake.counterSlot, counter);
    for (auto [id, half] : llvm::enumerate(*handshake.halves))
      setSlot(product, arch, half.index, createId(builder, location, id));
  }
}

void guardL0(func::FuncOp function, const Target &target) {
  llvm::SetVector<DataOp> products;
  bool hasFlags = false;
  DenseSet<Operation *> visited;
  Operation *first = nullptr;
  for (Operation &op : function.getBody().front()) {
    findProducts(&op, target.arch, products, hasFlags, visited);
    if (!first && !products.empty())
      first = &op;
  }
  if (!first || hasFlags || !function.getBody().hasOneBlock())
    return;

  if (target.chip().library.slotsNameHalves) {
    auto isUntouched = [&](DataOp product) {
      return function->isAncestor(product) && product.getOperandGroup(kSyncArgs).empty() &&
             getL0Handshake(product, target.arch)->halves;
    };
    bool runsOnce = products.size() == 1 && !products[0]->getParentOfType<LoopLikeOpInterface>();
    if (runsOnce || !llvm::all_of(products, isUntouched))
      return;
    alternateHalves(products.getArrayRef(), target.arch);
  }
  OpBuilder before(first), after(endOf(function));
  for (int64_t id : {0, 1}) {
    IntegerAttr attr = before.getI64IntegerAttr(id);
    SetFlagOp::create(before, products.front()->getLoc(), Pipe::M, Pipe::MTE1, attr);
    WaitFlagOp::create(after, products.back()->getLoc(), Pipe::M, Pipe::MTE1, attr);
  }
}

} // namespace hivm::insertion
