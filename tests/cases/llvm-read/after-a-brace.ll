define void @f() {
  br label %b
b:
  ret void } @g = global i32 0
@h = global ptr @g
