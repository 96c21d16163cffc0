@t = global ptr blockaddress(@f, %b)
define void @f() {
  ret void
a:
  %x = alloca i32
  br label %b
b:
  call void @llvm.lifetime.start.p0(ptr %x)
  ret void
}
declare void @llvm.lifetime.start.p0(ptr)
