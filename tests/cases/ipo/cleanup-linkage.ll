; pipeline: cleanup
; lacks: @ping | @pong | @dead_table | @unused_declaration | @dead_alias | $gone | @gone | @spare
; has: @kept_by_used() | @kept_by_alias() | @kept_by_table() | @partner = | $pair = | @weak() | @by_metadata = | @constructor() {
$pair = comdat any
$gone = comdat any

@partner = linkonce_odr global i32 1, comdat($pair)
@table = internal constant [1 x ptr] [ptr @kept_by_table]
@dead_table = internal constant [1 x ptr] [ptr @ping]
@by_metadata = internal global i32 0
@llvm.used = appending global [1 x ptr] [ptr @kept_by_used], section "llvm.metadata"
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 1, ptr @constructor, ptr null }]
@alias = alias void (), ptr @kept_by_alias
@dead_alias = internal alias void (), ptr @ping

declare void @unused_declaration()

define internal void @ping() {
  call void @pong()
  ret void
}
define internal void @pong() {
  call void @ping()
  ret void
}
define linkonce_odr void @gone() comdat {
  ret void
}
define available_externally void @spare() {
  ret void
}
define linkonce_odr void @pair() comdat {
  ret void
}
define weak void @weak() {
  ret void
}
define internal void @constructor() {
  ret void
}
define internal void @kept_by_used() {
  ret void
}
define internal void @kept_by_alias() {
  ret void
}
define internal void @kept_by_table() {
  ret void
}
define ptr @api() {
  call void @pair()
  ret ptr @table
}

!named = !{!0}
!0 = !{ptr @by_metadata}
