// pipeline: full
// has: arith.constant 42 : i32 | call @branches(%c, %x) | call @counts( | memref.alloca
// lacks: @double | @pair | @scratch
func.func private @double(%x: i32) -> i32 {
  %y = arith.addi %x, %x : i32
  return %y : i32
}
func.func private @branches(%c: i1, %x: i32) -> i32 {
  cf.cond_br %c, ^yes, ^no
^yes:
  call @outside(%x) : (i32) -> ()
  return %x : i32
^no:
  %zero = arith.constant 0 : i32
  return %zero : i32
}
func.func private @pair(%c: i1, %x: i32) -> (i32, i32) {
  %r = call @branches(%c, %x) : (i1, i32) -> i32
  cf.cond_br %c, ^yes, ^no
^yes:
  return %r, %x : i32, i32
^no:
  return %x, %r : i32, i32
}
func.func private @counts(%n: index, %x: i32) {
  affine.for %i = 0 to %n {
    func.call @outside(%x) : (i32) -> ()
  }
  return
}
func.func private @scratch() {
  %slot = memref.alloca() : memref<i32>
  call @fill(%slot) : (memref<i32>) -> ()
  return
}
func.func private @outside(i32)
func.func private @fill(memref<i32>)
func.func @folded() -> i32 {
  %half = arith.constant 21 : i32
  %r = call @double(%half) : (i32) -> i32
  return %r : i32
}
func.func @nested(%c: i1, %x: i32, %n: index) -> (i32, i32) {
  %one = arith.constant 1 : index
  scf.for %i = %one to %n step %one {
    %r = func.call @branches(%c, %x) : (i1, i32) -> i32
    func.call @counts(%i, %r) : (index, i32) -> ()
    func.call @scratch() : () -> ()
  }
  %both:2 = call @pair(%c, %x) : (i1, i32) -> (i32, i32)
  return %both#0, %both#1 : i32, i32
}
