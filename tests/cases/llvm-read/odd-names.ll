; Globals with the empty name are numbered, and a node's number may stand apart from its sigil.
@"" = global i32 0
@"" = global i32 1

define i32 @""(ptr %p) {
  %a = load i32, ptr %p, !one ! 0
  %b = load i32, ptr %p, !one ! 1
  %r = add i32 %a, %b
  ret i32 %r
}

! 0 = !{! 1, ! "text", ! {}}
!1 = !{! 2}
!2 = !{! 3}
!3 = !{i32 1}
