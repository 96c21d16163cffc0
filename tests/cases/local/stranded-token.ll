declare i32 @pers(...)
declare void @g()
@t = global ptr blockaddress(@f, %b)
define void @f() personality ptr @pers {
  br i1 true, label %r, label %i
i:
  invoke void @g() to label %r unwind label %c
c:
  %p = cleanuppad within none []
  br label %b
b:
  cleanupret from %p unwind to caller
r:
  ret void
}
