; Each inlining of @apply turns its indirect call into another call of @apply.
; pipeline: full
; has: define void @forever() | ret i32 12
; lacks: @twice | @triple
declare void @tick()

define internal void @apply(ptr %f) {
  call void @tick()
  call void %f(ptr %f)
  ret void
}
define void @forever() {
  call void @apply(ptr @apply)
  ret void
}
define internal i32 @triple(i32 %x) {
  %y = mul i32 %x, 3
  ret i32 %y
}
define internal i32 @twice(ptr %f, i32 %x) {
  %y = call i32 %f(i32 %x)
  %z = add i32 %y, %y
  ret i32 %z
}
define i32 @folded() {
  %r = call i32 @twice(ptr @triple, i32 2)
  ret i32 %r
}
