; A merged op keeps only the flags and metadata that both had. A write ends what is known of memory.
declare i32 @pure(i32) nounwind willreturn memory(none)
declare i32 @reads() nounwind willreturn memory(read)
declare i32 @together(i32) convergent nounwind willreturn memory(none)
declare void @sink(...)

define void @flags(i32 %a, i32 %b, ptr %p) {
  %x = add nuw nsw i32 %a, %b
  %y = add nsw i32 %b, %a
  %less = icmp slt i32 %a, %b
  %more = icmp sgt i32 %b, %a
  %l = load i32, ptr %p, !range !0, !noundef !1
  %m = load i32, ptr %p, !noundef !1
  call void (...) @sink(i32 %x, i32 %y, i1 %less, i1 %more, i32 %l, i32 %m)
  ret void
}

define void @memory(i32 %a, ptr %p, ptr %q) {
  store i32 %a, ptr %p
  %forwarded = load i32, ptr %p
  %narrow = load i8, ptr %p
  %r1 = call i32 @reads()
  %r2 = call i32 @reads()
  %p1 = call i32 @pure(i32 %a)
  store i32 0, ptr %q
  %clobbered = load i32, ptr %p
  %v1 = load volatile i32, ptr %p
  %v2 = load volatile i32, ptr %p
  %r3 = call i32 @reads()
  %p2 = call i32 @pure(i32 %a)
  %t1 = call i32 @together(i32 %a)
  %t2 = call i32 @together(i32 %a)
  call void (...) @sink(i32 %forwarded, i8 %narrow, i32 %r1, i32 %r2, i32 %p1, i32 %clobbered, i32 %r3, i32 %p2, i32 %t1, i32 %t2)
  ret void
}

define i32 @loop_writes(ptr %p, i1 %c) {
entry:
  store i32 1, ptr %p
  br label %loop
loop:
  %v = load i32, ptr %p
  %w = add i32 %v, 1
  store i32 %w, ptr %p
  br i1 %c, label %loop, label %done
done:
  %last = load i32, ptr %p
  ret i32 %last
}

!0 = !{i32 0, i32 5}
!1 = !{}
