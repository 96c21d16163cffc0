; pipeline: seo
declare i1 @more()
declare void @use(i32, i32, i32)

define void @undefined_joins(i1 %c, i32 %n) {
entry:
  br i1 %c, label %set, label %join

set:
  %late = mul i32 %n, %n
  br label %join

join:
  %constant = phi i32 [ undef, %entry ], [ 7, %set ]
  %visible = phi i32 [ poison, %entry ], [ %n, %set ]
  %invisible = phi i32 [ poison, %entry ], [ %late, %set ]
  %maybe.poison = phi i32 [ undef, %entry ], [ %n, %set ]
  call void @use(i32 %constant, i32 %visible, i32 %invisible)
  call void @use(i32 %maybe.poison, i32 0, i32 0)
  ret void
}

define void @flags_keep_counters_apart() {
entry:
  br label %head

head:
  %i = phi i32 [ 0, %entry ], [ %i.next, %head ]
  %same = phi i32 [ 0, %entry ], [ %same.next, %head ]
  %wraps = phi i32 [ 0, %entry ], [ %wraps.next, %head ]
  call void @use(i32 %i, i32 %same, i32 %wraps)
  %i.next = add nsw i32 %i, 1
  %same.next = add nsw i32 1, %same
  %wraps.next = add i32 %wraps, 1
  %again = call i1 @more()
  br i1 %again, label %head, label %exit

exit:
  ret void
}

define i32 @invariant_in_an_inner_loop() {
entry:
  br label %outer

outer:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %next = add i32 %i, 1
  br label %inner

inner:
  %copy = phi i32 [ %next, %outer ], [ %kept, %inner ]
  %kept = or i32 %copy, 0
  %stay = call i1 @more()
  br i1 %stay, label %inner, label %latch

latch:
  %again = call i1 @more()
  br i1 %again, label %outer, label %exit

exit:
  ret i32 %kept
}
