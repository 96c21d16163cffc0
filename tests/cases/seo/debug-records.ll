; pipeline: seo,schedule
define i32 @f(i1 %c, i32 %n) !dbg !3 {
entry:
  %x = alloca i32
    #dbg_declare(ptr %x, !5, !DIExpression(), !7)
  store i32 1, ptr %x, !dbg !7
  %unused = mul i32 %n, 3
    #dbg_value(i32 %unused, !5, !DIExpression(), !7)
  br i1 %c, label %set, label %join

set:
  store i32 %n, ptr %x, !dbg !7
  br label %join

join:
  %r = load i32, ptr %x, !dbg !7
  ret i32 %r, !dbg !7
}

!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C11, file: !2, emissionKind: FullDebug)
!2 = !DIFile(filename: "f.c", directory: "")
!3 = distinct !DISubprogram(name: "f", file: !2, type: !4, spFlags: DISPFlagDefinition, unit: !1)
!4 = !DISubroutineType(types: !{})
!5 = !DILocalVariable(name: "x", scope: !3, file: !2, type: !6)
!6 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!7 = !DILocation(line: 1, scope: !3)
