// A division that only data depends on is skipped with its operands, and not run on a made-up 0.
// RUN: hivm-run %s --no-data --arg n=3 | FileCheck %s
// RUN: hivm-run %s --arg n=3 | FileCheck %s
// CHECK: clean

func.func @divide(%n: i32, %x: memref<8xi32, #hivm.address_space<gm>>) {
  %c0 = arith.constant 0 : index
  %twice = arith.addi %n, %n : i32
  %ratio = arith.divsi %n, %twice : i32
  memref.store %ratio, %x[%c0] : memref<8xi32, #hivm.address_space<gm>>
  return
}
