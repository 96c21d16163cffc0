; pipeline: eta,beta
declare void @use(i32)

define i32 @f(i1 %c, i32 %n) {
entry:
  br label %once

once:
  %copy = phi i32 [ %n, %entry ]
  br i1 %c, label %left, label %forwards.nothing

forwards.nothing:
  br label %right

left:
  call void @use(i32 %copy)
  br label %forwards

forwards:
  %x = phi i32 [ 1, %left ]
  br label %exit

right:
  call void @use(i32 2)
  br label %exit

exit:
  %r = phi i32 [ %x, %forwards ], [ %copy, %right ]
  ret i32 %r
}
