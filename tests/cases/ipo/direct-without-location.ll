; A call that becomes direct needs a location, unless the linker may replace its callee.
; pipeline: local
; has: call void @g(), !dbg !DILocation(line: 0, scope: !3)
; lacks: call void @weak(),
define void @g() !dbg !4 {
  ret void
}

define weak void @weak() !dbg !5 {
  ret void
}

define void @f(ptr %slot) !dbg !3 {
  store ptr @g, ptr %slot
  %callee = load ptr, ptr %slot
  call void %callee()
  call void @weak()
  ret void
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1)
!1 = !DIFile(filename: "a.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", unit: !0, spFlags: DISPFlagDefinition)
!4 = distinct !DISubprogram(name: "g", unit: !0, spFlags: DISPFlagDefinition)
!5 = distinct !DISubprogram(name: "weak", unit: !0, spFlags: DISPFlagDefinition)
