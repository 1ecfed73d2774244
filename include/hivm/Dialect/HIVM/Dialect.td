// The hivm dialect, and the base class of its ops.

#ifndef HIVM_DIALECT_TD
#define HIVM_DIALECT_TD

include "mlir/IR/OpBase.td"

def HIVM_Dialect : Dialect {
  let name = "hivm";
  let cppNamespace = "::hivm";
  let summary = "Data movement, arithmetic and synchronisation on an Ascend AI core";
  let description = [{
    A kernel is a scalar program that hands instructions to the pipes of a core. The pipes run
    side by side, and nothing orders them except the sync ops of this dialect.

    The syntax is that of the vendor's compiler, so its dumps parse as they are. Only ops on
    memrefs can be checked. Their tensor forms parse too, so that a dump taken too early gets a
    message that says so.

    An attribute `#hivm.name<...>` that is not listed here is a hint for one of the vendor's
    passes. It is kept as text and printed unchanged.

    The examples use these aliases:

    ```mlir
    #gm = #hivm.address_space<gm>
    #ub = #hivm.address_space<ub>
    #l1 = #hivm.address_space<cbuf>
    #l0c = #hivm.address_space<cc>
    !row = memref<64xf32, #ub>
    !ints = memref<64xi32, #ub>
    !mask = memref<64xi1, #ub>
    !tile = memref<16x16xf32, #ub>
    !array = memref<?xf32, #gm>
    !matrix = memref<16x16xf16, #gm>
    !operand = memref<1x1x16x16xf16, #l1>
    !sum = memref<1x1x16x16xf32, #l0c>
    ```
  }];
  let extraClassDeclaration = [{
    ::mlir::Attribute parseAttribute(::mlir::DialectAsmParser &parser,
                                     ::mlir::Type type) const override;
    void printAttribute(::mlir::Attribute attr, ::mlir::DialectAsmPrinter &printer) const override;

  private:
    void registerSyncOps();
    void registerScalarOps();
    void registerTransferOps();
    void registerElementwiseOps();
    void registerVectorOps();
    void registerCubeOps();
    void registerIndexedOps();
    void registerLibraryOps();
  }];
}

class HIVM_Op<string mnemonic, list<Trait> traits = []>
    : Op<HIVM_Dialect, "hir." # mnemonic, traits>;

#endif // HIVM_DIALECT_TD
