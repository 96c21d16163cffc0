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

func.func @grouped(%n: i8, %n2: i8, %x: i32) -> i32 {
  %r:2 = scf.for unsigned %i = %n to %n2 step %n iter_args(%s = %x, %p = %x) -> (i32, i32) : i8 {
    %sum = arith.addi %s, %x : i32
    %product = arith.muli %p, %s : i32
    scf.yield %sum, %product : i32, i32
  }
  return %r#0 : i32
}
