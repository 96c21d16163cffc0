!word = i32
#place = loc("a.c":1:2)
module {
  func.func private @pair(!word) -> (i32, i32)

  func.func @total(%n: index, %flag: i1) -> i32 {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %two = arith.constant 2 : i32
    %four = arith.addi %two, %two : i32 loc(#place)
    %sum = scf.for %i = %c0 to %n step %c1 iter_args(%so_far = %two) -> (i32) {
      %both:2 = func.call @pair(%so_far) : (!word) -> (i32, i32)
      %next = arith.addi %both#0, %both#1 : i32
      scf.yield %next : i32
    }
    %chosen = scf.if %flag -> (i32) {
      %inner = arith.muli %sum, %sum : i32
      scf.yield %inner : i32
    } else {
      %inner = arith.subi %sum, %four : i32
      scf.yield %inner : i32
    }
    cf.cond_br %flag, ^left, ^done(%chosen : i32)
  ^left:
    cf.br ^done(%four : i32)
  ^done(%result: i32):
    return %result : i32
  }

  "func.func"() <{function_type = () -> (), sym_name = "generic"}> ({
    "func.return"() : () -> ()
  }) : () -> ()

  toy.func @foreign(%x: !toy.thing) -> !toy.thing {
    %y = toy.twist %x by 3 : !toy.thing
    toy.call @generic()
    toy.return %y : !toy.thing
  }

  module @inner {
    func.func @generic() {
      func.call @generic() : () -> ()
      return
    }
  }
}
