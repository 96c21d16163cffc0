// pipeline: fix(local,seo,schedule,beta,eta)
func.func private @each(!cps.closure<i32>)

func.func @closures_run_later(%m: memref<i32>, %n: i32) -> i32 {
  %one = arith.constant 1 : i32
  %slot = memref.alloca() : memref<i32>
  memref.store %one, %slot[] : memref<i32>
  memref.store %one, %m[] : memref<i32>
  %k = cps.closure ^visit : !cps.closure<i32>
  cf.br ^call
^call:
  memref.store %n, %slot[] : memref<i32>
  call @each(%k) : (!cps.closure<i32>) -> ()
  cf.br ^visit(%one : i32)
^visit(%x: i32):
  %a = memref.load %m[] : memref<i32>
  %b = memref.load %slot[] : memref<i32>
  %two = arith.addi %one, %one : i32
  %c = arith.addi %a, %b : i32
  %d = arith.muli %x, %two : i32
  %r = arith.addi %c, %d : i32
  return %r : i32
}
