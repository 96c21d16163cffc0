// Right result: no scf op is left but the loop of @endless, which may never finish.
func.func @trips(%x: i32, %cell: memref<?xi32>) -> i32 {
  %c2 = arith.constant 2 : index
  %c5 = arith.constant 5 : index
  %never = scf.for %i = %c5 to %c2 step %c2 iter_args(%a = %x) -> i32 {
    %0 = arith.muli %a, %a : i32
    scf.yield %0 : i32
  }
  %once = scf.for %i = %c2 to %c5 step %c5 iter_args(%a = %never) -> i32 {
    %0 = memref.load %cell[%i] : memref<?xi32>
    %1 = arith.addi %a, %0 : i32
    scf.yield %1 : i32
  }
  %0 = arith.subi %x, %once : i32
  return %0 : i32
}

func.func @choice(%c: i1, %x: i32, %y: i32) -> i32 {
  %r = scf.if %c -> i32 {
    scf.yield %x : i32
  } else {
    scf.yield %y : i32
  }
  return %r : i32
}

func.func @endless(%c: i1) {
  scf.while : () -> () {
    scf.condition(%c)
  } do {
    scf.yield
  }
  return
}
