// Right result: each region keeps a 5 of its own, and the load in the unknown op's region stays.
func.func @outer(%cell: memref<i32>) -> i32 {
  %five = arith.constant 5 : i32
  memref.store %five, %cell[] : memref<i32>
  builtin.module {
    func.func @inner() -> i32 {
      %two = arith.constant 2 : i32
      %three = arith.constant 3 : i32
      %sum = arith.addi %two, %three : i32
      return %sum : i32
    }
  }
  "net.later"() ({
    %again = arith.constant 5 : i32
    %loaded = memref.load %cell[] : memref<i32>
    "net.sink"(%again, %loaded) : (i32, i32) -> ()
  }) : () -> ()
  return %five : i32
}
