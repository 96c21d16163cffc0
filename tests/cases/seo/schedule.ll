; pipeline: schedule
declare void @use(i32)

define i32 @f(i32 %n, i32 %d, i1 %c) {
entry:
  %only.on.exit = xor i32 %n, 5
  br label %head

head:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %more = icmp slt i32 %i, %n
  br i1 %more, label %body, label %exit

body:
  %invariant = mul i32 %n, %d
  %again = mul i32 %d, %n
  %guarded = sdiv i32 %n, %d
  call void @use(i32 %invariant)
  call void @use(i32 %again)
  call void @use(i32 %guarded)
  %next = add i32 %i, 1
  br label %head

exit:
  ret i32 %only.on.exit
}
