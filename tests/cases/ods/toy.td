include "mlir/IR/OpBase.td"
include "mlir/IR/EnumAttr.td"
include "mlir/Interfaces/CallInterfaces.td"
include "mlir/Interfaces/FunctionInterfaces.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Toy : Dialect { let name = "toy"; let cppNamespace = "::toy"; }
class Toy_Op<string name, list<Trait> traits = []> : Op<Toy, name, traits>;

def Toy_Point : TypeDef<Toy, "Point"> { let mnemonic = "point"; }
def Toy_Mode : I32EnumAttr<"Mode", "", [I32EnumAttrCase<"wrap", 0>, I32EnumAttrCase<"saturate", 1>]>;

def Toy_AddOp : Toy_Op<"add", [Pure, SameOperandsAndResultType]> {
  let summary = "Adds two integers";
  let description = [{
    The `mode` says what an overflow gives.
  }];
  let arguments = (ins Toy_Mode:$mode, AnyInteger:$lhs, AnyInteger:$rhs);
  let results = (outs AnyInteger);
  let assemblyFormat = "$mode $lhs `,` $rhs attr-dict `:` type($lhs)";
}

def Toy_DrawOp : Toy_Op<"draw"> {
  let arguments = (ins Toy_Point:$point, Variadic<AnyFloat>:$weights);
  let assemblyFormat = "(`with` $weights^ `:` type($weights))? `at` $point custom<Pen>() attr-dict";
}

def Toy_PickOp : Toy_Op<"pick"> {
  let arguments = (ins AnyType:$source, Variadic<AnyType>:$indices);
  let results = (outs AnyType);
  let assemblyFormat = "$source custom<Indices>($indices) attr-dict `:` functional-type(operands, results)";
}

def Toy_FuncOp : Toy_Op<"func", [FunctionOpInterface, IsolatedFromAbove]> {
  let arguments = (ins SymbolNameAttr:$sym_name, TypeAttrOf<FunctionType>:$function_type);
  let regions = (region AnyRegion:$body);
  let hasCustomAssemblyFormat = 1;
}

def Toy_CallOp : Toy_Op<"call", [CallOpInterface]> {
  let arguments = (ins FlatSymbolRefAttr:$callee, Variadic<AnyType>:$inputs);
  let results = (outs Variadic<AnyType>);
  let assemblyFormat = "$callee `(` $inputs `)` attr-dict `:` functional-type($inputs, results)";
}

def Toy_ReturnOp : Toy_Op<"return", [Terminator, HasParent<"FuncOp">]> {
  let arguments = (ins Variadic<AnyType>:$values);
  let assemblyFormat = "($values^ `:` type($values))? attr-dict";
}

def Toy_CheckOp : Toy_Op<"check"> {
  let arguments = (ins I32:$value);
  let assemblyFormat = "$value attr-dict";
  let hasVerifier = 1;
}

def Toy_GuardOp : Toy_Op<"guard", [NoTerminator]> {
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = "$body attr-dict";
  let hasRegionVerifier = 1;
}

def Toy_WaitOp : Toy_Op<"wait", [AllTypesMatch<["inputs", "outputs"]>]> {
  let arguments = (ins Variadic<AnyType>:$inputs);
  let results = (outs Variadic<AnyType>:$outputs);
  let assemblyFormat = "$inputs attr-dict `:` type($inputs)";
}

def Toy_NewOp : Toy_Op<"new"> {
  let results = (outs Res<Toy_Point, "", [MemAlloc]>:$point);
  let assemblyFormat = "attr-dict";
}

def Toy_NameOp : Toy_Op<"name", [MemoryEffects<[MemAlloc]>]> {
  let arguments = (ins I32:$value);
  let results = (outs I32);
  let assemblyFormat = "$value attr-dict";
}

def Toy_GrowOp : Toy_Op<"grow"> {
  let arguments = (ins Arg<Toy_Point, "", [MemRead, MemAlloc]>:$point);
  let assemblyFormat = "$point attr-dict";
}

def Toy_WireOp : Toy_Op<"wire", [Pure]> {
  let arguments = (ins StrAttr:$name);
  let results = (outs I32);
  let assemblyFormat = "custom<ImplicitSSAName>($name) attr-dict";
}

def Toy_JumpOp : Toy_Op<"jump", [Terminator]> {
  let arguments = (ins Variadic<I32>:$values);
  let successors = (successor AnySuccessor:$target);
  let assemblyFormat = "$target `(` $values `)` attr-dict";
}

def Toy_Row : TypeDef<Toy, "Row"> {
  let mnemonic = "row";
  let parameters = (ins "int":$length);
  let assemblyFormat = "`[` $length `]`";
}

def Toy_FillOp : Toy_Op<"fill"> {
  let arguments = (ins Toy_Row:$row);
  let assemblyFormat = "$row attr-dict `:` type($row)";
}

def Toy_GroupOp : Toy_Op<"group"> {
  let arguments = (ins VariadicOfVariadic<AnyType, "sizes">:$groups, DenseI32ArrayAttr:$sizes);
  let assemblyFormat = "$groups attr-dict `:` type($groups)";
}
