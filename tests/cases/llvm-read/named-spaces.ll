target datalayout = "p3(local):32:32-A5-G2"

%holder = type { ptr addrspace("local") }

@g = addrspace("G") global i32 0

define ptr addrspace(5) @slot(i1 %c, ptr addrspace(5) %other) addrspace("P") {
entry:
  %a = alloca i32, addrspace("A")
  %next = getelementptr i8, ptr addrspace("A") %a, i32 1
  store i32 0, ptr addrspace(5) %next
  br i1 %c, label %then, label %join

then:
  store i32 1, ptr addrspace(2) @g
  br label %join

join:
  %p = phi ptr addrspace("A") [ %a, %entry ], [ %other, %then ]
  %r = select i1 %c, ptr addrspace("A") %p, ptr addrspace(5) %a
  ret ptr addrspace(5) %r
}

define ptr @generic(%holder %h) {
  %p = extractvalue %holder %h, 0
  store i8 0, ptr addrspace(3) %p
  %r = addrspacecast ptr addrspace("local") %p to ptr addrspace("P")
  ret ptr %r
}
