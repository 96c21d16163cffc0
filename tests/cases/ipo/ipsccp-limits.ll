; pipeline: ipsccp
; has: ret i32 %escaping | ret i32 %public | ret i32 %differing | ret i32 %forced | store i32 1, ptr %copy | ret i32 %mixed | ret i32 %after
@hook = global ptr @escapes
@data = global i32 0

define internal i32 @escapes(i32 %escaping) {
  ret i32 %escaping
}
define i32 @visible(i32 %public) {
  ret i32 %public
}
define internal i32 @differs(i32 %differing) {
  ret i32 %differing
}
define internal i32 @mistyped(i32 %mixed) {
  ret i32 %mixed
}
define internal void @copies(ptr byval(i32) %copy) {
  store i32 1, ptr %copy
  ret void
}
define internal i32 @one() {
  ret i32 1
}
define i32 @tail() {
  %forced = musttail call i32 @one()
  ret i32 %forced
}
define void @untouchable() noinline optnone {
  call i32 @differs(i32 2)
  ret void
}
define internal i32 @bare() naked noinline {
  call void asm sideeffect "ret", ""()
  unreachable
}
define internal i32 @follows(i32 %after) {
  ret i32 %after
}
define void @f() {
  call i32 @follows(i32 1)
  %hidden = call i32 @bare()
  call i32 @follows(i32 %hidden)
  call i32 @escapes(i32 1)
  call i32 @visible(i32 1)
  call i32 @differs(i32 1)
  call i32 @mistyped(i64 1)
  call void @copies(ptr byval(i32) @data)
  ret void
}
