// pipeline: full
// has: func.func private @by_alias | func.func private @by_guess | call @opaque( | return %x : i32
// lacks: @unused
#table = [@by_alias]
module @named {
  demo.export @by_guess
  func.func private @by_guess(%x: i32) -> i32 {
    return %x : i32
  }
  func.func private @by_alias() {
    return
  }
  func.func private @unused() {
    return
  }
  func.func private @opaque(%x: i32) {
    demo.anything %x : i32
    return
  }
  func.func @api() -> i32 attributes {demo.table = #table} {
    %one = arith.constant 1 : i32
    call @opaque(%one) : (i32) -> ()
    %r = call @by_guess(%one) : (i32) -> i32
    return %r : i32
  }
}
