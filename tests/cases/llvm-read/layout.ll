@a = global i32 1 @b = global i32 2 define i32 @one() { ret i32 1 } define i32 @two() { ret i32 2 }
/* Not a definition:
define i32 @one() {
*/
  define i32
  @spread(i32 %x)
  {
%y = add i32 %x,
1
%z = call i32 @one()
nounwind
%w = call i32 @one()
ret i32 %y /* nor is
@a = this */
  }
@lines = constant [3 x i8] c"a
b"
