%node = type { i32, %node* }

@hook = global i32 (%node*)* @first
@bytes = global [2 x i8] zeroinitializer

define i32 @first(%node* nocapture readonly %list) {
  %1 = getelementptr inbounds %node, %node* %list, i32 0, i32 0
  %2 = bitcast i32* %1 to i8*
  store i8* getelementptr ([2 x i8], [2 x i8]* @bytes, i32 0, i32 1), i8* addrspace(1)* undef
  %3 = load i32, i32* %1
  ret i32 %3
}
