; LLVM takes no constant tile, and no function as a signed callee.
; pipeline: full
; has: %.v1 = freeze x86_amx undef | x86_amx %.v1) | %.v1 = freeze ptr @g | call void %.v1() [ | call void @variable() [
; lacks: @through | phi
@variable = external global i8

declare void @llvm.x86.tilestored64.internal(i16, i16, ptr, i64, x86_amx)
declare void @g()

define void @tile(ptr %p) {
entry:
  br label %next
next:
  %t = phi x86_amx [ undef, %entry ]
  call void @llvm.x86.tilestored64.internal(i16 1, i16 1, ptr %p, i64 1, x86_amx %t)
  ret void
}

define internal void @through(ptr %f) {
  call void %f() [ "ptrauth"(i32 0, i64 0) ]
  ret void
}

define void @signed() {
  call void @through(ptr @g)
  call void @through(ptr @variable)
  ret void
}
