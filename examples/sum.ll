; Adds up the first %n elements of %data, with a few things for an optimiser to find.
define i32 @sum(ptr %data, i32 %n) {
entry:
  %verbose = icmp ne i32 0, 0
  br label %head

head:
  %i = phi i32 [ 0, %entry ], [ %next, %step ]
  %total = phi i32 [ 0, %entry ], [ %more, %step ]
  %scale = phi i32 [ 1, %entry ], [ %scale, %step ]
  %go = icmp slt i32 %i, %n
  br i1 %go, label %body, label %done

body:
  %slot = getelementptr inbounds i32, ptr %data, i32 %i
  %element = load i32, ptr %slot
  br i1 %verbose, label %log, label %step

log:
  call void @trace(i32 %element)
  br label %step

step:
  %same = getelementptr inbounds i32, ptr %data, i32 %i
  %again = load i32, ptr %same
  %scaled = mul i32 %again, %scale
  %more = add nsw i32 %total, %scaled
  %next = add nsw i32 %i, 1
  br label %head

done:
  ret i32 %total
}

declare void @trace(i32)
