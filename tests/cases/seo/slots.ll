; pipeline: seo
declare void @use(ptr)
declare i32 @may_throw()
declare i32 @personality(...)
declare void @llvm.lifetime.start.p0(ptr)
declare void @llvm.lifetime.end.p0(ptr)

define i32 @through_two_pointers(i32 %n) {
  %x = alloca i32
  %p = alloca ptr
  %q = alloca ptr
  call void @llvm.lifetime.start.p0(ptr %x)
  store ptr %x, ptr %p
  store ptr %p, ptr %q
  %p.again = load ptr, ptr %q
  %x.again = load ptr, ptr %p.again
  store i32 %n, ptr %x.again
  %r = load i32, ptr %x
  call void @llvm.lifetime.end.p0(ptr %x)
  ret i32 %r
}

define i32 @either_slot_stays(i1 %c) {
entry:
  %a = alloca i32
  %b = alloca i32
  %p = alloca ptr
  store i32 1, ptr %a
  store ptr %a, ptr %p
  br i1 %c, label %other, label %join

other:
  store ptr %b, ptr %p
  br label %join

join:
  %chosen = load ptr, ptr %p
  store i32 2, ptr %chosen
  %r = load i32, ptr %a
  ret i32 %r
}

define i32 @these_stay(i32 %n) {
  %volatile = alloca i32
  %punned = alloca i32
  %held = alloca i32
  %holder = alloca ptr
  store volatile i32 %n, ptr %volatile
  store i32 %n, ptr %punned
  %byte = load i8, ptr %punned
  store i32 %n, ptr %held
  store ptr %held, ptr %holder
  call void @use(ptr %holder)
  %r = load i32, ptr %held
  ret i32 %r
}

define i32 @across_an_invoke() personality ptr @personality {
entry:
  %x = alloca i32
  store i32 1, ptr %x
  %first = invoke i32 @may_throw() to label %next unwind label %pad

next:
  store i32 %first, ptr %x
  %second = invoke i32 @may_throw() to label %done unwind label %pad

done:
  ret i32 %second

pad:
  %exception = landingpad { ptr, i32 } cleanup
  %r = load i32, ptr %x
  ret i32 %r
}
