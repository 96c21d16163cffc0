// pipeline: cleanup
// lacks: @ping | @pong
// has: @by_attr() | @by_path() | @helper() {
// Right result: symbol DCE removes the private cycle @ping/@pong and @lib's own @from_region, and nothing else.
// Symbols named from nested attributes, by path, from a nested region, or inside the module under scf.execute_region stay.
module {
  func.func private @by_attr()
  func.func private @ping() {
    func.call @pong() : () -> ()
    return
  }
  func.func private @pong() {
    func.call @ping() : () -> ()
    return
  }
  func.func private @from_region() {
    return
  }
  module @lib {
    func.func nested @by_path() {
      return
    }
    func.func private @from_region() {
      return
    }
  }
  func.func @start(%go: i1) attributes {demo.table = [{hooks = [@by_attr]}], demo.far = @lib::@by_path} {
    scf.if %go {
      func.call @from_region() : () -> ()
    }
    scf.execute_region {
      builtin.module {
        func.func private @helper() {
          return
        }
        func.func @api() {
          func.call @helper() : () -> ()
          return
        }
      }
      scf.yield
    }
    return
  }
}
