// Right result: the products go, and with them the results and the carried value that only they feed.
func.func @carried(%n: index, %x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %dead, %live = scf.for %i = %c0 to %n step %c1 iter_args(%p = %x, %s = %x) -> (i32, i32) {
    %product = arith.muli %p, %s : i32
    %sum = arith.addi %s, %x : i32
    scf.yield %product, %sum : i32, i32
  }
  return %live : i32
}

func.func @chosen(%c: i1, %x: i32, %cell: memref<i32>) {
  %dead = scf.if %c -> i32 {
    memref.store %x, %cell[] : memref<i32>
    %product = arith.muli %x, %x : i32
    scf.yield %product : i32
  } else {
    scf.yield %x : i32
  }
  return
}
