// Attributes count however long they are, and an alias is not taken for what another stands for.
// pipeline: full
// has: llvm.call @long( | llvm.call @aliased( | llvm.call @replaceable( | predicate = #less
// lacks: @alike
#wide = #llvm.target_features<["+avx512f"]>
#narrow = #llvm.target_features<["+sse"]>
#weak = #llvm.linkage<weak>
#less = 2 : i64

llvm.func @sink()

llvm.func internal @long() attributes {target_features = #llvm.target_features<["+cmov", "+crc32", "+cx8", "+fxsr", "+mmx", "+popcnt",
  "+sse", "+sse2", "+sse3", "+sse4.1", "+sse4.2", "+ssse3", "+x87", "+xsave", "+avx", "+avx512f"]>} {
  llvm.call @sink() : () -> ()
  llvm.return
}

llvm.func @calls_long() attributes {target_features = #llvm.target_features<["+cmov", "+crc32", "+cx8", "+fxsr", "+mmx", "+popcnt",
  "+sse", "+sse2", "+sse3", "+sse4.1", "+sse4.2", "+ssse3", "+x87", "+xsave", "+avx"]>} {
  llvm.call @long() : () -> ()
  llvm.return
}

llvm.func internal @aliased() attributes {target_features = #wide} {
  llvm.call @sink() : () -> ()
  llvm.return
}

llvm.func internal @alike() attributes {target_features = #narrow} {
  llvm.return
}

llvm.func @calls_aliased() attributes {target_features = #narrow} {
  llvm.call @aliased() : () -> ()
  llvm.call @alike() : () -> ()
  llvm.return
}

"llvm.func"() <{function_type = !llvm.func<void ()>, linkage = #weak, sym_name = "replaceable"}> ({
  llvm.return
}) : () -> ()

llvm.func @compares(%a: i32) -> i1 {
  llvm.call @replaceable() : () -> ()
  %r = "llvm.icmp"(%a, %a) <{predicate = #less}> : (i32, i32) -> i1
  llvm.return %r : i1
}
