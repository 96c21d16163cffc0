; The loop would run out of stack if each turn reserved the slots anew.
; pipeline: inline,cleanup
; has: alloca %pair, align 8 | declare void @llvm.memcpy.p0.p0.i64
; lacks: @bump | tail call
%pair = type { i32, [100 x i32] }

define internal i32 @read(ptr %p) noinline {
  %x = load i32, ptr %p
  ret i32 %x
}
define internal i32 @bump(i32 %step, ptr byval(%pair) align 8 %copy, ptr %original) {
  %scratch = alloca [100 x i32]
  store volatile i32 %step, ptr %scratch
  store i32 %step, ptr %copy
  %x = tail call i32 @read(ptr %original)
  ret i32 %x
}
define i32 @main() {
entry:
  %data = alloca %pair, align 8
  store i32 42, ptr %data
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %seen = call i32 @bump(i32 %i, ptr byval(%pair) align 8 %data, ptr %data)
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 100000
  br i1 %more, label %loop, label %done
done:
  ret i32 %seen
}
