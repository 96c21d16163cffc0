; Names that mean something to DOT, XML, JSON or a terminal.
define void @"a\22<b>&amp;\\N"(i1 %c) {
"</td>]]>":
  br i1 %c, label %"\\G \22 \\", label %"\1B[2J\0A"
"\\G \22 \\":
  br label %"\1B[2J\0A"
"\1B[2J\0A":
  ret void
}
