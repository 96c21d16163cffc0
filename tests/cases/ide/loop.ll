%pair = type { i32, i32 }
$sum = comdat any
@table = global ptr blockaddress(@jump, %target)
@seed = global %pair zeroinitializer

; Adds up é and 🦀.
define i32 @sum(i32 %n) comdat {
entry:
  %three = add i32 1, 2
  %unused = mul i32 %n, %n
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %more = icmp slt i32 %i, %n
  br i1 %more, label %body, label %done, !prof !0
body:
  %next = add i32 %i, %three
  br label %head
lost:
  br label %done
done:
  ret i32 %i
}

define i32 @main(i32 %0) #0 {
  %2 = load %pair, ptr @seed
  %3 = call i32 @sum(i32 %0)
  br label %4
4:
  %5 = phi i32 [ %3, %1 ]
  %6 = call i32 @sum(i32 %5)
  ret i32 %6
}

define void @jump(ptr %to) {
  indirectbr ptr %to, [label %target]
target:
  ret void
}

attributes #0 = { nounwind }
!0 = !{!"branch_weights", i32 9, i32 1}
