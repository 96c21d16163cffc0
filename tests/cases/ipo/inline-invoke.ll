; pipeline: inline,cleanup
; has: invoke void @throw(i32 %n) | call void @quiet() | define i32 @plain(i32 %n) personality ptr @__gxx_personality_v0
; lacks: @guarded | @passes | @never_returns
@_ZTIi = external constant ptr
@cleanups = global i32 0

declare i32 @__gxx_personality_v0(...)
declare ptr @__cxa_allocate_exception(i64)
declare void @__cxa_throw(ptr, ptr, ptr)

define void @quiet() noinline nounwind {
  ret void
}
define void @throw(i32 %n) noinline {
  %exception = call ptr @__cxa_allocate_exception(i64 4)
  store i32 %n, ptr %exception
  call void @__cxa_throw(ptr %exception, ptr @_ZTIi, ptr null)
  unreachable
}
define internal void @passes(i32 %x) {
  call void @quiet()
  tail call void @throw(i32 %x)
  ret void
}
define internal i32 @never_returns(i32 %x) {
  call void @passes(i32 %x)
  unreachable
}
define internal i32 @guarded(i32 %x) personality ptr @__gxx_personality_v0 {
  invoke void @passes(i32 %x) to label %fine unwind label %pad
fine:
  ret i32 %x
pad:
  %exception = landingpad { ptr, i32 } cleanup
  store i32 30, ptr @cleanups
  resume { ptr, i32 } %exception
}
define i32 @plain(i32 %n) {
  %r = call i32 @guarded(i32 %n)
  ret i32 %r
}
define i32 @main(i32 %n) personality ptr @__gxx_personality_v0 {
entry:
  %a = invoke i32 @guarded(i32 %n) to label %second unwind label %pad
second:
  %was = phi i32 [ %a, %entry ]
  %b = invoke i32 @never_returns(i32 %was) to label %done unwind label %pad
done:
  ret i32 %b
pad:
  %where = phi i32 [ 1, %entry ], [ 2, %second ]
  %exception = landingpad { ptr, i32 } catch ptr null
  %count = load i32, ptr @cleanups
  %sum = add i32 %where, %count
  ret i32 %sum
}
