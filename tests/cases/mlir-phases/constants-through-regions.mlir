// Right result: @through_if returns 42 and @through_for returns 8, though the store and the loop stay.
// In @varying nothing is constant.
func.func @through_if(%c: i1, %cell: memref<i32>) -> i32 {
  %six = arith.constant 6 : i32
  %r = scf.if %c -> i32 {
    memref.store %six, %cell[] : memref<i32>
    %seven = arith.constant 7 : i32
    scf.yield %seven : i32
  } else {
    %one = arith.constant 1 : i32
    %sum = arith.addi %six, %one : i32
    scf.yield %sum : i32
  }
  %product = arith.muli %r, %six : i32
  return %product : i32
}

func.func @through_for(%n: index, %cell: memref<i32>) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %four = arith.constant 4 : i32
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%x = %four) -> i32 {
    memref.store %x, %cell[] : memref<i32>
    %same = arith.cmpi eq, %x, %four : i32
    %next = scf.if %same -> i32 {
      scf.yield %x : i32
    } else {
      %more = arith.addi %x, %four : i32
      scf.yield %more : i32
    }
    scf.yield %next : i32
  }
  %twice = arith.addi %r, %r : i32
  return %twice : i32
}

func.func @varying(%n: index) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %four = arith.constant 4 : i32
  %zero = arith.constant 0 : i32
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%x = %zero) -> i32 {
    scf.yield %four : i32
  }
  return %r : i32
}
