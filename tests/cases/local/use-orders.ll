@g = global i32 0
define void @h() {
  %d = load i32, ptr @g
  ret void
}
define void @f() {
  store i32 1, ptr @g
  ret void
  uselistorder ptr @g, { 1, 0 }
}
