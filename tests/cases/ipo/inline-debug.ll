; pipeline: inline,cleanup
; has: !14 = distinct !DILocation(line: 30, scope: !6) | !15 = distinct !DILocation(line: 20, scope: !5, inlinedAt: !14)
; has: !DILocation(line: 10, column: 3, scope: !4, inlinedAt: !15) | #dbg_value(i32 %n, !7, !DIExpression(), !16)
; has: call void @sink(i32 %n), !dbg !10 | distinct !DILocation(line: 11, scope: !4, inlinedAt: !15)
; lacks: @inner | @middle | @undescribed
declare void @sink(i32)

define internal i32 @inner(i32 %x) !dbg !4 {
    #dbg_value(i32 %x, !7, !DIExpression(), !8)
  %y = add i32 %x, 1, !dbg !8
  %z = mul i32 %y, %y, !dbg !13
  ret i32 %z, !dbg !8
}
define internal i32 @middle(i32 %x) !dbg !5 {
  %y = call i32 @inner(i32 %x), !dbg !9
  ret i32 %y, !dbg !9
}
define internal void @undescribed(i32 %x) {
  call void @sink(i32 %x)
  ret void
}
define i32 @outer(i32 %n) !dbg !6 {
  %r = call i32 @middle(i32 %n), !dbg !10
  call void @undescribed(i32 %n), !dbg !10
  ret i32 %r, !dbg !10
}
define i32 @bare(i32 %m) {
  %r = call i32 @middle(i32 %m)
  ret i32 %r
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = !DISubroutineType(types: !{})
!4 = distinct !DISubprogram(name: "inner", file: !1, type: !3, spFlags: DISPFlagDefinition, unit: !0)
!5 = distinct !DISubprogram(name: "middle", file: !1, type: !3, spFlags: DISPFlagDefinition, unit: !0)
!6 = distinct !DISubprogram(name: "outer", file: !1, type: !3, spFlags: DISPFlagDefinition, unit: !0)
!7 = !DILocalVariable(name: "x", arg: 1, scope: !4)
!8 = !DILocation(line: 10, column: 3, scope: !4)
!9 = !DILocation(line: 20, scope: !5)
!10 = !DILocation(line: 30, scope: !6)
!11 = distinct !DISubprogram(name: "earlier", file: !1, type: !3, spFlags: DISPFlagDefinition, unit: !0)
!12 = distinct !DILocation(line: 11, scope: !4)
!13 = !DILocation(line: 1, scope: !11, inlinedAt: !12)
