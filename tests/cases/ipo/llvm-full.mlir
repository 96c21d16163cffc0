// pipeline: full
// has: llvm.mlir.constant(12 : i32) | llvm.call @weak() | llvm.call @marked( | llvm.call @copies( | llvm.call @jumps_back()
// has: @constructor() | @partner( | loc(callsite(#inner at #outer))
// lacks: @five | @seven | llvm.load | @gone() | llvm.func internal @passes
module {
  llvm.comdat @table {
    llvm.comdat_selector @pair any
    llvm.comdat_selector @gone any
  }
  llvm.mlir.global internal @five(5 : i32) : i32
  llvm.mlir.global private constant @seven() : i32 {
    %0 = llvm.mlir.constant(7 : i32) : i32
    llvm.return %0 : i32
  }
  llvm.mlir.global linkonce_odr @partner(0 : i32) comdat(@table::@pair) : i32
  llvm.mlir.global_ctors ctors = [@constructor], priorities = [1 : i32], data = [#llvm.zero]
  llvm.func @sink(i32)
  llvm.func @setjmp() attributes {passthrough = ["returns_twice"]}
  llvm.func internal @constructor() {
    llvm.return
  }
  llvm.func linkonce_odr @gone() comdat(@table::@gone) {
    llvm.return
  }
  llvm.func linkonce_odr @marked() comdat(@table::@pair) attributes {no_inline} {
    llvm.return
  }
  llvm.func weak @weak() {
    llvm.return
  }
  llvm.func internal @copies(%p: !llvm.ptr {llvm.byval = i32}) {
    %0 = llvm.mlir.constant(1 : i32) : i32
    llvm.store %0, %p : i32, !llvm.ptr
    llvm.return
  }
  llvm.func internal @jumps_back() {
    llvm.call @setjmp() : () -> ()
    llvm.return
  }
  llvm.func internal @sum() -> i32 attributes {no_inline} {
    %0 = llvm.mlir.addressof @five : !llvm.ptr
    %1 = llvm.mlir.addressof @seven : !llvm.ptr
    %2 = llvm.load %0 : !llvm.ptr -> i32
    %3 = llvm.load %1 : !llvm.ptr -> i32
    %4 = llvm.add %2, %3 : i32
    llvm.return %4 : i32
  }
  llvm.func internal @passes(%x: i32) {
    llvm.call tail @sink(%x) : (i32) -> () loc(#inner)
    llvm.return
  }
  llvm.func @api(%p: !llvm.ptr) -> i32 {
    %0 = llvm.call @sum() : () -> i32
    llvm.call @passes(%0) : (i32) -> () loc(#outer)
    llvm.call @weak() : () -> ()
    llvm.call @marked() : () -> ()
    llvm.call @copies(%p) : (!llvm.ptr {llvm.byval = i32}) -> ()
    llvm.call @jumps_back() : () -> ()
    llvm.return %0 : i32
  }
}
#inner = loc("a.c":1:1)
#outer = loc("a.c":9:1)
