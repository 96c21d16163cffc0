// pipeline: eta
func.func private @keep(!cps.closure<i32>)

func.func @reduces(%k: !cps.closure<i32>, %n: i32) {
  %forwards = cps.closure ^forwards : !cps.closure<i32>
  call @keep(%forwards) : (!cps.closure<i32>) -> ()
  %wrapped = cps.closure ^wrapper : !cps.closure<i32>
  call @keep(%wrapped) : (!cps.closure<i32>) -> ()
  return
^forwards(%x: i32):
  cps.jump %k(%x) : !cps.closure<i32>
^wrapper(%y: i32):
  cf.br ^only(%y : i32)
^only(%z: i32):
  %sum = arith.addi %z, %n : i32
  cps.jump %k(%sum) : !cps.closure<i32>
}

func.func @expands(%n: i32) -> i32 {
  %value = cps.closure ^called : !cps.closure<i32>
  call @keep(%value) : (!cps.closure<i32>) -> ()
  call @keep(%value) : (!cps.closure<i32>) -> ()
  cf.br ^called(%n : i32)
^called(%x: i32):
  return %x : i32
}
