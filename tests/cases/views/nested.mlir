// Regions within regions, symbols within symbols, and an op that is within no symbol.
func.func private @log(index)

func.func @sum(%n: index, %c: i1, %x: i32) -> index {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %total = scf.for %i = %zero to %n step %one iter_args(%partial = %zero) -> index {
    scf.if %c {
      func.call @log(%i) : (index) -> ()
    }
    %next = arith.addi %partial, %i : index
    scf.yield %next : index
  }
  scf.execute_region {
    cf.br ^again(%zero : index)
  ^again(%k: index):
    cf.switch %x : i32, [
      default: ^out,
      5: ^again(%one : index)
    ]
  ^out:
    scf.yield
  }
  return %total : index
}

"test.table"() <{sym_name = "kernels"}> ({
  func.func @"in\"ner"(%i: index) {
    call @log(%i) : (index) -> ()
    return
  }
}) : () -> ()

module @library {
  func.func @sum() {
    return
  }
  "test.holder"() ({
    "test.end"() : () -> ()
  }) : () -> ()
}

"test.holder"() ({
  "test.end"() : () -> ()
}) : () -> ()
