// What importing C++ gives.
llvm.comdat @groups {
  llvm.comdat_selector @run any
}
llvm.mlir.global private unnamed_addr constant @".str"("text\00") {addr_space = 0 : i32}
llvm.func @personality(...) -> i32
llvm.func @print(!llvm.ptr {llvm.noundef}, ...) -> i32
llvm.func linkonce_odr @run(%p: !llvm.ptr, %i: i64) -> i32 comdat(@groups::@run) attributes {personality = @personality} {
  %0 = llvm.mlir.addressof @".str" : !llvm.ptr
  %1 = llvm.mlir.constant(1 : index) : i32
  %2 = llvm.getelementptr inbounds|nuw %p[%i, 1] : (!llvm.ptr, i64) -> !llvm.ptr, !llvm.struct<(i8, i32)>
  %3 = llvm.load volatile %2 {alignment = 4 : i64} : !llvm.ptr -> i32
  %4 = llvm.call %p(%3) : !llvm.ptr, (i32 {llvm.noundef}) -> i32
  %5 = llvm.invoke @print(%0, %4) to ^bb1 unwind ^bb2 vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, i32) -> i32
^bb1:
  llvm.switch %5 : i32, ^bb3(%1 : i32) [
    0: ^bb3(%5 : i32)
  ]
^bb2:
  %6 = llvm.landingpad cleanup : !llvm.struct<(ptr, i32)>
  %7 = llvm.extractvalue %6[1] : !llvm.struct<(ptr, i32)>
  llvm.br ^bb3(%7 : i32)
^bb3(%8: i32):
  %9 = llvm.sdiv exact %8, %1 : i32
  llvm.return %9 : i32
}
