; The number of Collatz steps from %start to 1.
define i32 @collatz(i64 %start) {
entry:
  br label %head
head:
  %n = phi i64 [ %start, %entry ], [ %next, %step ]
  %count = phi i32 [ 0, %entry ], [ %more, %step ]
  %is.one = icmp eq i64 %n, 1
  br i1 %is.one, label %done, label %parity
parity:
  %is.odd = trunc i64 %n to i1
  br i1 %is.odd, label %odd, label %even
odd:
  %triple = mul i64 %n, 3
  %up = add i64 %triple, 1
  br label %step
even:
  %down = lshr i64 %n, 1
  br label %step
step:
  %next = phi i64 [ %up, %odd ], [ %down, %even ]
  %more = add i32 %count, 1
  br label %head
done:
  ret i32 %count
}
