; pipeline: seo
declare void @leak(ptr)
declare i1 @more()

define i32 @f() {
entry:
  %flag = alloca i32
  store i32 0, ptr %flag
  br label %head

head:
  %i = phi i32 [ 0, %entry ], [ %i.next, %latch ]
  %j = phi i32 [ 0, %entry ], [ %j.next, %latch ]
  %differ = icmp ne i32 %i, %j
  br i1 %differ, label %escape, label %latch

escape:
  call void @leak(ptr %flag)
  br label %latch

latch:
  %extra = load i32, ptr %flag
  %i.next = add i32 %i, 1
  %j.step = add i32 %j, %extra
  %j.next = add i32 %j.step, 1
  %again = call i1 @more()
  br i1 %again, label %head, label %exit

exit:
  ret i32 %extra
}
