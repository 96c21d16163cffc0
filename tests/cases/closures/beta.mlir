// pipeline: fix(beta)
func.func @twice(%n: i32) -> i32 {
  %add = cps.closure ^add : !cps.closure<i32, !cps.closure<i32>>
  %done = cps.closure ^done : !cps.closure<i32>
  %three = arith.constant 3 : i32
  cf.br ^twice(%add, %three, %done : !cps.closure<i32, !cps.closure<i32>>, i32, !cps.closure<i32>)
^twice(%g: !cps.closure<i32, !cps.closure<i32>>, %x: i32, %return: !cps.closure<i32>):
  %again = cps.closure ^again : !cps.closure<i32>
  cps.jump %g(%x, %again) : !cps.closure<i32, !cps.closure<i32>>
^again(%y: i32):
  cps.jump %g(%y, %return) : !cps.closure<i32, !cps.closure<i32>>
^add(%a: i32, %k: !cps.closure<i32>):
  %sum = arith.addi %a, %n : i32
  cps.jump %k(%sum) : !cps.closure<i32>
^done(%r: i32):
  return %r : i32
}

func.func @once(%n: i32) -> i32 {
  %square = cps.closure ^square : !cps.closure<i32, !cps.closure<i32>>
  %done = cps.closure ^done : !cps.closure<i32>
  %three = arith.constant 3 : i32
  cps.jump %square(%three, %done) : !cps.closure<i32, !cps.closure<i32>>
^square(%x: i32, %k: !cps.closure<i32>):
  %product = arith.muli %x, %x : i32
  cps.jump %k(%product) : !cps.closure<i32>
^done(%r: i32):
  %sum = arith.addi %r, %n : i32
  return %sum : i32
}
