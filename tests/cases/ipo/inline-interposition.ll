; pipeline: inline
; has: call i32 @preemptible()
; lacks: call i32 @local()
define i32 @preemptible() {
  ret i32 1
}
define dso_local i32 @local() {
  ret i32 2
}
define i32 @main() {
  %a = call i32 @preemptible()
  %b = call i32 @local()
  %sum = add i32 %a, %b
  ret i32 %sum
}

!llvm.module.flags = !{!0, !1}
!0 = !{i32 1, !"wchar_size", i32 4}
!1 = !{i32 1, !"SemanticInterposition", i32 1}
