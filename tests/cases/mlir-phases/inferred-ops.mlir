// Right result: the toy ops come back as they are, with all that they hold and use. The last sum is folded.
// The 9 moves to the start, where it must not be called %k, since toy.repeat binds that.
func.func @around(%c: i1) -> i32 {
  %one = arith.constant 1 : i32
  %true = arith.constant true
  %two = arith.addi %one, %one : i32
  toy.repeat %k = %two {
    %dead = arith.addi %one, %one : i32
  }
  scf.if %true {
    %again = arith.constant 1 : i32
    toy.print %again : i32
  }
  scf.if %c {
    %k = arith.constant 9 : i32
    "toy.use"(%k) : (i32) -> ()
  }
  %four = arith.addi %two, %two : i32
  return %four : i32
}
