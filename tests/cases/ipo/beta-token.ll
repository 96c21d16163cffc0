; A convergence token stands for its block, so that block stays.
; pipeline: beta
; has: br label %n
define void @f() convergent {
e:
  %t = call token @llvm.experimental.convergence.entry()
  br label %n
n:
  %u = call token @llvm.experimental.convergence.loop() [ "convergencectrl"(token %t) ]
  call void @f() [ "convergencectrl"(token %u) ]
  ret void
}
declare token @llvm.experimental.convergence.entry()
declare token @llvm.experimental.convergence.loop()
