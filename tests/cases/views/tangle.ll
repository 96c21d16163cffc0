; An irreducible cycle within a loop and around another, a switch with parallel edges, a dead block, and calls of each kind.
declare void @log(i32)
declare i32 @personality(...)

define void @tangle(i32 %x, i1 %c, ptr %callback) {
entry:
  br label %outer
outer:
  switch i32 %x, label %done [
    i32 1, label %left
    i32 -2, label %left
    i32 3, label %right
  ]
left:
  call void @log(i32 1)
  br i1 %c, label %left, label %right
right:
  call void @log(i32 2)
  call void %callback()
  br i1 %c, label %left, label %outer
dead:
  br label %right
done:
  call void @guarded()
  ret void
}

define void @guarded() personality ptr @personality {
  invoke void @tangle(i32 0, i1 true, ptr null) to label %1 unwind label %2
1:
  ret void
2:
  %3 = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %3
}
