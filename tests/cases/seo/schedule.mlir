// pipeline: schedule
func.func @f(%n: index, %x: i32, %c: i1, %m: memref<?xi32>) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %rarely = arith.muli %x, %x : i32
  %unused = arith.addi %x, %x : i32
  %unused.zero = arith.subi %unused, %unused : i32
  scf.for %i = %zero to %n step %one {
    %seven = arith.constant 7 : i32
    %invariant = arith.addi %x, %seven : i32
    %guarded = arith.divsi %seven, %x : i32
    %varying = arith.index_cast %i : index to i32
    %sum = arith.addi %invariant, %varying : i32
    %stored = arith.addi %sum, %guarded : i32
    memref.store %stored, %m[%i] : memref<?xi32>
  }
  scf.if %c {
    memref.store %rarely, %m[%zero] : memref<?xi32>
  }
  return
}
