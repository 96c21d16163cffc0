// Every kind of builtin type and attribute, with aliases, locations and resources.
!pair = tuple<i32, complex<f32>>
!number = i32
!buffer = memref<4x!number>
#map = affine_map<(d0)[s0] -> (d0 + s0 floordiv 2)>
#set = affine_set<(d0) : (d0 - 1 >= 0, d0 <= 8)>
#here = loc("a.c":1:2)
module @outer attributes {x.unit, "x.quoted key" = "a \"b\" // c"} {
  %early:2, %other = "x.make"() <{count = 2 : si8}> : () -> (!pair, none, vector<[4]x2xf8E4M3FN>) loc(#here)
  "x.take"(%early#1, %late) {
    arrays = [array<i32: 1, 2>, array<i1>, [], {}, unit, true, -1.5e-3 : bf16, 0x7FC00000 : f32],
    elements = [dense<[1, 2]> : tensor<2xi64>, sparse<[[0]], [1.0]> : tensor<4xf32>, dense_resource<blob> : tensor<1xi32>],
    maps = [#map, #set, strided<[?, 1], offset: 2>], paths = [@inner::@"odd name", @inner], id = distinct[0]<42 : i8>,
    opaque = #x<"a  b", (1,2) -> {3}>, ty = (tensor<*xui8>, memref<?x0xindex, 1>) -> (() -> ())
  } : (none, !x.thing<a,b>) -> () loc(fused<"m">[#here, callsite("f" at unknown)])
  %late = "x.make"() ({}, {
  ^only:
  }) : () -> !x.thing<a,b>
  "builtin.module"() <{sym_name = "inner"}> ({
    func.func private @"odd name"(%buffer: !buffer loc("arg"), %i: index {x.a}) -> (!number {x.r}) {
      %x = memref.load %buffer[%i] : !buffer loc(#here)
      %y = arith.addi %x,
                      %x overflow<nsw> : i32  // two lines
      func.return %y : !number
    } loc(#after)
  }) {x.last} : () -> ()
} loc(#after)
#after = loc("name"(#here))
{-#
  dialect_resources: {
    builtin: { blob: "0x0400000001000000" }
  }
#-}
