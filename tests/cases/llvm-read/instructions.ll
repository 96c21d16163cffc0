source_filename = "instructions.c"
target datalayout = "e-m:e-p:64:64-i64:64-f80:128-n8:16:32:64-S128"
module asm ".globl \22x\22"

%pair = type { i32, %"inner type" }
%"inner type" = type <{ i8, [2 x i16] }>
%hidden = type opaque

$table = comdat any

@table = linkonce_odr constant [2 x ptr] [ptr @numbers, ptr getelementptr inbounds (i8, ptr @text, i64 1)], comdat, align 8
@text = private unnamed_addr constant [4 x i8] c"a;\22\00", section ".rodata", !note !0
@counter = external thread_local(initialexec) addrspace(1) global i32
@other = alias [4 x i8], ptr @text
@wide = global i200 -803469022129495137770981046170581301261101496891396417650688

define { float, i64 } @numbers(i32 %a, float %f, <4 x i32> %v, ptr %p) #0 {
entry:
  %sum = add nuw nsw i32 %a, -1
  %half = ashr exact i32 %sum, 1
  %either = or disjoint i32 %half, 64
  %less = icmp samesign ult i32 %either, 7
  %long = zext nneg i32 %either to i64
  %tenth = fmul nnan arcp float %f, 0x3FB99999A0000000
  %minus = fneg fast float %tenth
  %fixed = freeze float %minus
  %picked = select nsz i1 %less, float %fixed, float 0x7FF8000000000000
  %x87 = fadd x86_fp80 0xK3FFF8000000000000000, 0xK4000C000000000000000
  %quad = fadd fp128 0xL00000000000000013FFF000000000000, 0xL00000000000000004000000000000000
  %short = fadd half 0xH3C00, 1.5
  %double = fadd double -0.0, 1.0e-320
  %lane = extractelement <4 x i32> %v, i64 2
  %with = insertelement <4 x i32> splat (i32 3), i32 %lane, i32 0
  %mixed = shufflevector <4 x i32> %with, <4 x i32> poison, <2 x i32> <i32 0, i32 poison>
  %lanes = getelementptr i32, ptr %p, <2 x i32> %mixed
  %whole = load %pair, ptr %p, align 4, !noundef !1
  %inner = extractvalue %pair %whole, 1
  %part = extractvalue %"inner type" %inner, 1, 0
  %first = insertvalue { float, i64 } undef, float %picked, 0
  %both = insertvalue { float, i64 } %first, i64 %long, 1
  ret { float, i64 } %both
}

define internal ccc i32 @memory(ptr noundef byval(%pair) align 8 %0, i32, ...) {
  %3 = alloca i32, i32 %1, align 4
  store atomic volatile i32 1, ptr %3 syncscope("singlethread") release, align 4
  %4 = load atomic i32, ptr %3 acquire, align 4
  %5 = cmpxchg weak ptr %3, i32 %4, i32 2 acq_rel monotonic, align 4
  %6 = atomicrmw umax ptr %3, i32 9 seq_cst, align 4
  fence seq_cst
  %7 = va_arg ptr %0, i32
  call i32 asm sideeffect "nop", "=r"()
  tail call void (i32, ...) @sink(i32 signext %7, ptr @other) #0 [ "deopt"(i32 %6) ]
  switch i32 %7, label %10 [
    i32 0, label %9
    i32 -1, label %10
  ], !prof !2

9:
  br label %10

10:
  %11 = phi i32 [ 1, %2 ], [ %8, %9 ], [ 1, %2 ]
  ret i32 %11
}

define void @jumps(i1 %c) {
entry:
  callbr void asm "", "!i"() to label %"a b" [label %far]

"a b":
  %to = select i1 %c, ptr blockaddress(@jumps, %far), ptr blockaddress(@jumps, %near)
  indirectbr ptr %to, [label %far, label %near]

near:
  unreachable

far:
  ret void
}

declare void @sink(i32, ...)

attributes #0 = { nounwind memory(argmem: read) "frame-pointer"="all" }

!named = !{!0}
!0 = distinct !{!0, !"text", ptr @text, null}
!1 = !{}
!2 = !{!"branch_weights", i32 1, i32 2, i32 3}
