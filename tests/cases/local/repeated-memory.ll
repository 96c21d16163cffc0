declare i32 @g() memory(none) memory(readwrite) nounwind willreturn
declare i32 @h() #0 #1
define void @f() {
  %a = call i32 @g()
  %b = call i32 @h()
  ret void
}
attributes #0 = { memory(none) nounwind willreturn }
attributes #1 = { memory(readwrite) }
