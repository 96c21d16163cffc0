; pipeline: ipsccp
; lacks: load i32, ptr @constant | load i32, ptr @unwritten | ptr @rewritten | load ptr, ptr @pointer
; has: load i32, ptr @written | load i32, ptr @escaped | load i32, ptr @public | load i32, ptr @weak
; has: load volatile i32, ptr @volatile | load i8, ptr @unwritten | load i32, ptr @preset | @sink(ptr @escaped, i32 1, i32 2, i32 3,
@constant = constant i32 1
@unwritten = internal global i32 2
@rewritten = internal global i32 3
@written = internal global i32 4
@escaped = internal global i32 5
@public = global i32 6
@weak = weak constant i32 7
@volatile = internal global i32 8
@preset = internal externally_initialized global i32 9
@pointer = internal global ptr @escaped

declare void @sink(ptr, ...)

define void @f() {
  store i32 3, ptr @rewritten
  store i32 0, ptr @written
  %a = load i32, ptr @constant
  %b = load i32, ptr @unwritten
  %c = load i32, ptr @rewritten
  %d = load i32, ptr @written
  %e = load i32, ptr @escaped
  %f = load i32, ptr @public
  %g = load i32, ptr @weak
  %h = load volatile i32, ptr @volatile
  %i = load i8, ptr @unwritten
  %j = load i32, ptr @preset
  %p = load ptr, ptr @pointer
  call void (ptr, ...) @sink(ptr %p, i32 %a, i32 %b, i32 %c, i32 %d, i32 %e, i32 %f, i32 %g, i32 %h, i8 %i, i32 %j)
  ret void
}
