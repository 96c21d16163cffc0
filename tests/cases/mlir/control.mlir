// Branches, structured control flow and the constants that are hard to print.
func.func private @declared(%named: i8 loc("here"), %other: f32)

func.func @branches(%flag: i8, %c: i1, %f: f32) -> f32 {
  %nan = arith.constant 0x7FC00001 : f32
  %third = arith.constant 0.333333343 : f32
  %zero = arith.constant -0.0 : f16
  %wide = arith.constant -170141183460469231731687303715884105728 : i128
  %byte = arith.constant 255 : i8
  arith.constant 3 : i8
  %bit = arith.constant 1 : i1
  cf.switch %flag : i8, [default: ^end(%f : f32), -1: ^next, 7: ^end(%nan : f32)]
^next:
  cf.cond_br %c weights([1, 2]), ^end(%third : f32), ^last
^last:
  cf.switch %byte : i8, [
    default: ^end(%f : f32)
  ]
^end(%result: f32):
  return %result : f32
}

func.func @loops(%n: index, %m: memref<?xf32>, %t: tensor<?xf32>) -> f32 {
  %c0 = index.constant 0
  %c1 = arith.constant 1 : index
  %start = ub.poison : f32
  %0:2 = scf.for %i = %c0 to %n step %c1 iter_args(%a = %start, %b = %n) -> (f32, index) {
    %0 = affine.apply affine_map<(d0)[s0] -> (d0 + s0)>(%c0)[%n]
    %1 = tensor.extract %t[%0] : tensor<?xf32>
    %2 = math.fma %a, %1, %1 fastmath<nnan> : f32
    scf.yield %2, %i : f32, index
  }
  %1 = scf.while (%i = %0#1) : (index) -> index {
    %more = index.cmp ult(%i, %n)
    scf.condition(%more) %i : index
  } do {
  ^bb0(%i: index):
    %next = index.add %i, %c1
    scf.yield %next : index
  }
  affine.for %i = 0 to %n step 2 {
    affine.store %0#0, %m[%i + symbol(%n)] : memref<?xf32>
  }
  linalg.fill ins(%0#0 : f32) outs(%m : memref<?xf32>)
  %v = vector.load %m[%1] : memref<?xf32>, vector<4xf32>
  %sum = vector.reduction <add>, %v : vector<4xf32> into f32
  return %sum : f32
}
