// The cube core stores a word and sets a flag. The vector core waits, and loads the word.
// RUN: hivm-run %s --arg late=0 --arg peeks=0 --werror

// RUN: hivm-run %s --arg late=1 --arg peeks=0 2>&1 | FileCheck %s --check-prefix=LATE
// LATE: warning: cache-line-sharing: S reads in x[0, 64), but a scalar store to it may still be in its core's cache
// LATE: note: move the dcci of this store ahead of the flag or signal

// It has fetched the line before, whichever core happens to run first.
// RUN: hivm-run %s --arg late=0 --arg peeks=1 2>&1 | FileCheck %s --check-prefix=STALE
// STALE: warning: cache-line-sharing: S reads in x[0, 64), which this core may still hold

!global = memref<8xi32, #hivm.address_space<gm>>
func.func @k_mix_aic(%x: !global, %late: i1, %peeks: i1) {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1 : i32
  memref.store %one, %x[%c0] : !global
  scf.if %late {
  } else {
    hivm.hir.dcci(<all_cache_lines>, <out>)
  }
  hivm.hir.pipe_barrier[<PIPE_ALL>]
  hivm.hir.sync_block_set[<CUBE>, <PIPE_FIX>, <PIPE_S>] flag = 0
  hivm.hir.dcci(<all_cache_lines>, <out>)
  return
}

func.func @k_mix_aiv(%x: !global, %late: i1, %peeks: i1) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.if %peeks {
    %neighbour = memref.load %x[%c1] : !global
  }
  hivm.hir.sync_block_wait[<VECTOR>, <PIPE_FIX>, <PIPE_S>] flag = 0
  %word = memref.load %x[%c0] : !global
  return
}
