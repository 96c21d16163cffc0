func.func @switch(%i: index, %x: i32) -> i32 {
  %c2 = arith.constant 2 : index
  %zero = arith.constant 0 : i32
  %narrow = arith.trunci %x : i32 to i1
  %bit = arith.index_castui %narrow : i1 to index
  %r = scf.index_switch %bit -> i32
  case 0 {
    %q = arith.divui %i, %bit : index // division-by-zero
    scf.yield %x : i32
  }
  case 5 {
    %twice = arith.addi %x, %x : i32 // unreachable-code
    scf.yield %twice : i32
  }
  default {
    scf.yield %zero : i32
  }
  %four = arith.addi %c2, %c2 : index
  %s = "scf.index_switch"(%four) <{cases = array<i64: 4>}> ({ // constant-condition
    scf.yield %x : i32
  }, {
    scf.yield %zero : i32
  }) : (index) -> i32
  %t = arith.divsi %r, %s : i32 // division-by-zero
  return %t : i32
}

func.func @nested(%c: i1, %m: memref<i1>) {
  scf.if %c {
    scf.if %c { // constant-condition
      memref.store %c, %m[] : memref<i1>
    }
  }
  return
}

func.func @clamp(%x: i32, %y: i32) -> i32 {
  %nine = arith.constant 9 : i32
  %small = arith.cmpi slt, %x, %nine : i32
  %least = arith.select %small, %x, %nine : i32
  %large = arith.cmpi sgt, %least, %nine : i32 // constant-condition
  %r = arith.select %large, %x, %y : i32
  return %r : i32
}

func.func @dimensions(%m: memref<?x4xi32>, %s: memref<4xi32, strided<[2]>>, %i: index, %x: i32) {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %back = arith.constant -1 : index
  memref.store %x, %m[%c4, %c3] : memref<?x4xi32>
  memref.store %x, %m[%i, %c4] : memref<?x4xi32> // out-of-bounds
  memref.store %x, %m[%back, %i] : memref<?x4xi32> // out-of-bounds
  memref.store %x, %s[%c4] : memref<4xi32, strided<[2]>> // out-of-bounds
  %rows = memref.dim %m, %c0 : memref<?x4xi32>
  memref.store %x, %m[%rows, %c0] : memref<?x4xi32> // out-of-bounds
  memref.store %x, %m[%c0, %rows] : memref<?x4xi32>
  %a = memref.alloc(%i, %c4) : memref<?x2x?xi32>
  memref.store %x, %a[%c4, %c0, %c3] : memref<?x2x?xi32>
  memref.store %x, %a[%c0, %c0, %c4] : memref<?x2x?xi32> // out-of-bounds
  memref.store %x, %a[%i, %c0, %c0] : memref<?x2x?xi32> // out-of-bounds
  return
}
