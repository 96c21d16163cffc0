define i32 @twice(i32 %x) !dbg !3 {
entry:
    #dbg_value(!DIArgList(i32 %x, i32 %y), !6, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus, DW_OP_stack_value), !8)
  %y = add i32 %x, %x, !dbg !8
    #dbg_value(i32 %y, !6, !DIExpression(), !8)
  br label %done, !dbg !9

done:
  %z = phi i32 [ %y, %entry ], !dbg !9
  ret i32 %z, !dbg !9
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}

!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "twice", file: !1, type: !4, flags: DIFlagPrototyped | DIFlagArtificial, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DISubroutineType(types: !5)
!5 = !{!7, !7}
!6 = !DILocalVariable(name: "y", scope: !3, file: !1, type: !7)
!7 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!8 = !DILocation(line: 2, column: 3, scope: !3) ; a comment
!9 = !DILocation(line: 3, column: 3, scope: !3)
