; pipeline: ipsccp
; has: call i32 @down(i32 %less, i32 7) | ret i32 49
define internal i32 @down(i32 %n, i32 %k) {
  %done = icmp eq i32 %n, 0
  br i1 %done, label %end, label %more
more:
  %less = sub i32 %n, 1
  %inner = call i32 @down(i32 %less, i32 %k)
  %same = icmp eq i32 %inner, %k
  br i1 %same, label %end, label %never
never:
  ret i32 0
end:
  ret i32 %k
}
define internal i32 @square(i32 %x) {
  %y = mul i32 %x, %x
  ret i32 %y
}
define i32 @main(i32 %n) {
  %k = call i32 @down(i32 %n, i32 7)
  %r = call i32 @square(i32 %k)
  ret i32 %r
}
