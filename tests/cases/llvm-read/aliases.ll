; Names for types that are not structures, which LLVM reads as those types.
%int = type i32
%vector = type <2 x %int>
%again = type %vector
%mask = type <4 x i32>
%offsets = type <2 x i64>
%pointers = type <2 x ptr>
%pair = type { i32, i32 }
%signature = type i32 (%int, ...)

declare i32 @g(i32, ...)
declare %pair @h()

define <2 x i1> @compare(%again %a, %int %b) {
  %scalar = icmp eq %int %b, 1
  %lanes = icmp eq %again %a, %a
  %r = select i1 %scalar, <2 x i1> %lanes, <2 x i1> zeroinitializer
  ret <2 x i1> %r
}

define <4 x i32> @lanes(%vector %a) {
  %first = extractelement %vector %a, i32 0
  %wide = shufflevector %vector %a, %vector %a, %mask zeroinitializer
  %r = insertelement <4 x i32> %wide, i32 %first, i32 1
  ret <4 x i32> %r
}

define <2 x ptr> @addresses(ptr %p, %offsets %by) {
  %many = getelementptr i8, ptr %p, %offsets %by
  %r = getelementptr i8, %pointers %many, i64 1
  ret <2 x ptr> %r
}

define i32 @calls() {
  %both = call %pair @h()
  %first = extractvalue %pair %both, 0
  %r = call %signature @g(i32 %first, i8 2)
  ret i32 %r
}
