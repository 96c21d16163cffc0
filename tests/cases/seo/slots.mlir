// pipeline: seo
func.func @counts(%n: i32, %c: i1) -> i32 {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %i = memref.alloca() : memref<i32>
  %j = memref.alloca() : memref<i32>
  %nested = memref.alloca() : memref<i32>
  memref.store %zero, %i[] : memref<i32>
  memref.store %zero, %j[] : memref<i32>
  cf.br ^head
^head:
  %a = memref.load %i[] : memref<i32>
  %b = memref.load %j[] : memref<i32>
  %a.next = arith.addi %a, %one : i32
  %b.next = arith.addi %b, %one : i32
  memref.store %a.next, %i[] : memref<i32>
  memref.store %b.next, %j[] : memref<i32>
  scf.if %c {
    memref.store %b, %nested[] : memref<i32>
  }
  %more = arith.cmpi slt, %a, %n : i32
  cf.cond_br %more, ^head, ^exit
^exit:
  %difference = arith.subi %a, %b : i32
  return %difference : i32
}

llvm.func @maybe_set(%c: i1, %n: i32) -> i32 {
  %size = llvm.mlir.constant(1 : i32) : i32
  %x = llvm.alloca %size x i32 : (i32) -> !llvm.ptr
  llvm.intr.lifetime.start %x : !llvm.ptr
  llvm.cond_br %c, ^set, ^join
^set:
  llvm.store %n, %x : i32, !llvm.ptr
  llvm.br ^join
^join:
  %r = llvm.load %x : !llvm.ptr -> i32
  llvm.return %r : i32
}
