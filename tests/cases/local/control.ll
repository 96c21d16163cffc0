declare void @effect(i32)

; Only an optimistic analysis finds that %x is always 1.
define i32 @optimistic(i1 %c) {
entry:
  br label %head
head:
  %x = phi i32 [ 1, %entry ], [ %y, %latch ]
  %same = icmp eq i32 %x, 1
  br i1 %same, label %latch, label %other
other:
  call void @effect(i32 0)
  br label %latch
latch:
  %y = phi i32 [ %x, %head ], [ 2, %other ]
  br i1 %c, label %head, label %done
done:
  ret i32 %y
}

; %i only feeds itself.
define void @dead_cycle(i1 %c) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  call void @effect(i32 1)
  br i1 %c, label %loop, label %done
done:
  ret void
}

; Both cases cannot go straight to %join, since a phi has one value for each block.
define i32 @parallel_edges(i32 %x) {
entry:
  switch i32 %x, label %join [
    i32 1, label %same
    i32 2, label %differs
  ]
same:
  br label %join
differs:
  br label %join
join:
  %r = phi i32 [ 0, %entry ], [ 0, %same ], [ 9, %differs ]
  ret i32 %r
}

; The division stays behind its guard, and the empty arms become a select.
define i32 @guarded(i32 %a, i32 %b, i1 %c) {
entry:
  %zero = icmp eq i32 %b, 0
  br i1 %zero, label %join, label %divide
divide:
  %q = sdiv i32 %a, %b
  br label %join
join:
  %r = phi i32 [ 0, %entry ], [ %q, %divide ]
  br i1 %c, label %yes, label %no
yes:
  br label %done
no:
  br label %done
done:
  %s = phi i32 [ %r, %yes ], [ 7, %no ]
  ret i32 %s
}

; Another unit spells the number of block 5, so it keeps it.
@target = global ptr blockaddress(@addressed, %5)

define i32 @addressed(ptr %0) {
  %2 = add i32 1, 2
  br label %3
3:
  %4 = add i32 %2, 1
  indirectbr ptr %0, [label %5]
5:
  %6 = load i32, ptr %0
  %7 = add i32 %6, %4
  ret i32 %7
}

define i32 @hands_off() #0 {
  %x = add i32 1, 2 ; stays, comment and all
  ret i32 %x
}

attributes #0 = { noinline optnone }
