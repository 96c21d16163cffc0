define i32 @g() memory(none) nounwind willreturn !dbg !4 { ret i32 0 }
define i32 @f() !dbg !3 {
  %a = call i32 @g(), !dbg !DILocation(line: 1, scope: !3)
  %b = call i32 @g(), !dbg !DILocation(line: 2, scope: !3)
  %c = add i32 %a, %b
  ret i32 %c
}
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1)
!1 = !DIFile(filename: "a", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", unit: !0, spFlags: DISPFlagDefinition)
!4 = distinct !DISubprogram(name: "g", unit: !0, spFlags: DISPFlagDefinition)
