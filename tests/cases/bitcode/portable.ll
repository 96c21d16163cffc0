; Every LLVM from 15 on assembles this. `llvm-N.bc` is what `llvm-as` N made of it.
source_filename = "portable.c"
target triple = "x86_64-unknown-linux-gnu"

%pair = type { i32, ptr }

@table = internal constant [2 x %pair] [%pair { i32 1, ptr @sum }, %pair { i32 2, ptr getelementptr inbounds (i8, ptr @count, i64 2) }]
@count = dso_local thread_local global i32 0, align 4, !dbg !10

define i32 @sum(ptr nocapture noundef readonly %from, i64 %length) uwtable !dbg !5 {
entry:
  %copy = alloca [4 x i32], align 16
  call void @llvm.dbg.declare(metadata ptr %copy, metadata !8, metadata !DIExpression()), !dbg !9
  call void @llvm.memcpy.p0.p0.i64(ptr align 16 %copy, ptr %from, i64 %length, i1 false), !dbg !9
  br label %loop

loop:
  %index = phi i64 [ 0, %entry ], [ %next, %loop ]
  %total = phi i32 [ 0, %entry ], [ %larger, %loop ]
  call void @llvm.dbg.value(metadata i32 %total, metadata !8, metadata !DIExpression(DW_OP_plus_uconst, 1, DW_OP_stack_value)), !dbg !9
  %place = getelementptr inbounds [4 x i32], ptr %copy, i64 0, i64 %index
  %element = load i32, ptr %place, align 4, !range !13
  %larger = call i32 @llvm.smax.i32(i32 %total, i32 %element)
  %next = add nuw nsw i64 %index, 1
  %again = icmp ult i64 %next, 4
  call void @llvm.assume(i1 %again)
  br i1 %again, label %loop, label %done, !llvm.loop !14

done:
  %before = atomicrmw umax ptr @count, i32 %larger acq_rel, align 4
  %swap = cmpxchg weak ptr @count, i32 %before, i32 0 seq_cst monotonic, align 4
  ret i32 %larger, !dbg !9
}

define fastcc <2 x double> @lanes(ptr %from, <2 x i1> %mask) readonly {
  %loaded = call <2 x double> @llvm.masked.load.v2f64.p0(ptr %from, i32 8, <2 x i1> %mask, <2 x double> zeroinitializer)
  %scaled = fmul nnan contract <2 x double> %loaded, <double 1.5, double -0.0>
  ret <2 x double> %scaled
}

declare void @llvm.dbg.declare(metadata, metadata, metadata)
declare void @llvm.dbg.value(metadata, metadata, metadata)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare i32 @llvm.smax.i32(i32, i32)
declare void @llvm.assume(i1)
declare <2 x double> @llvm.masked.load.v2f64.p0(ptr, i32, <2 x i1>, <2 x double>)

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2, !3, !4}

!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug, globals: !{!10})
!1 = !DIFile(filename: "portable.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = !{i32 7, !"PIC Level", i32 2}
!4 = !{i32 1, !"amdgpu_code_object_version", i32 500}
!5 = distinct !DISubprogram(name: "sum", scope: !1, file: !1, line: 2, type: !6, spFlags: DISPFlagDefinition, unit: !0)
!6 = !DISubroutineType(types: !{!7})
!7 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!8 = !DILocalVariable(name: "total", scope: !5, file: !1, line: 3, type: !7)
!9 = !DILocation(line: 3, column: 7, scope: !5)
!10 = !DIGlobalVariableExpression(var: !11, expr: !DIExpression())
!11 = distinct !DIGlobalVariable(name: "count", scope: !0, file: !1, line: 1, type: !12, isDefinition: true)
!12 = !DIDerivedType(tag: DW_TAG_volatile_type, baseType: !7)
!13 = !{i32 0, i32 100}
!14 = distinct !{!14, !{!"llvm.loop.mustprogress"}}
