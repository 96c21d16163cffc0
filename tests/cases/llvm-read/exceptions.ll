declare i32 @work()
declare i32 @__gxx_personality_v0(...)
declare i32 @__CxxFrameHandler3(...)

define i32 @itanium() personality ptr @__gxx_personality_v0 {
entry:
  %result = invoke i32 @work()
          to label %done unwind label %pad

done:
  %passed = phi i32 [ %result, %entry ]
  ret i32 %passed

pad:
  %caught = landingpad { ptr, i32 }
          cleanup
          catch ptr null
          filter [0 x ptr] zeroinitializer
  resume { ptr, i32 } %caught
}

define void @funclets() personality ptr @__CxxFrameHandler3 {
entry:
  %0 = invoke i32 @work() to label %done unwind label %dispatch

dispatch:
  %switch = catchswitch within none [label %handler] unwind label %tidy

handler:
  %catch = catchpad within %switch [ptr null, i32 64, ptr null]
  %1 = call i32 @work() [ "funclet"(token %catch) ]
  catchret from %catch to label %done

tidy:
  %cleanup = cleanuppad within none []
  cleanupret from %cleanup unwind to caller

done:
  ret void
}
