//! The kinds of specialised metadata nodes, their fields, and what each field holds.

/// Each kind, and its fields in LLVM 22 or before. `!` marks those that are required, and `!!` those
/// that cannot be `null` either.
const KINDS: &[(&str, &str)] = &[
    ("DIArgList", ""),
    ("DIAssignID", ""),
    ("DIBasicType", "tag name size align encoding num_extra_inhabitants flags dataSize"),
    ("DICommonBlock", "scope! declaration name file line"),
    (
        "DICompileUnit",
        "language sourceLanguageName sourceLanguageVersion file!! producer isOptimized flags
        runtimeVersion splitDebugFilename emissionKind enums retainedTypes globals imports macros
        dwoId splitDebugInlining debugInfoForProfiling nameTableKind rangesBaseAddress sysroot sdk",
    ),
    (
        "DICompositeType",
        "tag! name file line scope baseType size align offset flags elements runtimeLang enumKind
        vtableHolder templateParams identifier discriminator dataLocation associated allocated rank
        annotations num_extra_inhabitants specification bitStride",
    ),
    (
        "DIDerivedType",
        "tag! name file line scope baseType! size align offset flags extraData dwarfAddressSpace
        annotations ptrAuthKey ptrAuthIsAddressDiscriminated ptrAuthExtraDiscriminator
        ptrAuthIsaPointer ptrAuthAuthenticatesNullValues",
    ),
    ("DIEnumerator", "name! value! isUnsigned"),
    ("DIExpression", ""),
    ("DIFile", "filename! directory! checksumkind checksum source"),
    ("DIFixedPointType", "tag name size align encoding flags kind factor numerator denominator"),
    ("DIGenericSubrange", "count lowerBound upperBound stride"),
    (
        "DIGlobalVariable",
        "name scope linkageName file line type isLocal isDefinition templateParams declaration
        align annotations",
    ),
    ("DIGlobalVariableExpression", "var! expr"),
    ("DIImportedEntity", "tag! scope! entity file line name elements"),
    ("DILabel", "scope!! name! file! line! column isArtificial coroSuspendIdx"),
    ("DILexicalBlock", "scope!! file line column"),
    ("DILexicalBlockFile", "scope!! file discriminator!"),
    ("DILocalVariable", "scope!! name arg file line type flags align annotations"),
    ("DILocation", "line column scope!! inlinedAt isImplicitCode atomGroup atomRank"),
    ("DIMacro", "type! line name! value"),
    ("DIMacroFile", "type line file! nodes"),
    ("DIModule", "scope! name! configMacros includePath apinotes file line isDecl"),
    ("DINamespace", "scope! name exportSymbols"),
    ("DIObjCProperty", "name file line setter getter attributes type"),
    (
        "DIStringType",
        "tag name stringLength stringLengthExpression stringLocationExpression size align encoding",
    ),
    (
        "DISubprogram",
        "scope name linkageName file line type isLocal isDefinition scopeLine containingType
        virtuality virtualIndex thisAdjustment flags spFlags isOptimized unit templateParams
        declaration retainedNodes thrownTypes annotations targetFuncName keyInstructions",
    ),
    ("DISubrange", "count lowerBound upperBound stride"),
    (
        "DISubrangeType",
        "name file line scope baseType size align flags lowerBound upperBound stride bias",
    ),
    ("DISubroutineType", "flags cc types!"),
    ("DITemplateTypeParameter", "name type! defaulted"),
    ("DITemplateValueParameter", "tag name type defaulted value!"),
    ("GenericDINode", "tag! header operands"),
];

/// What a field holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Content {
    /// A number up to this one.
    Unsigned(u64),
    Boolean,
    String,
    /// Any metadata, or `null`.
    Node,
    NumberOrNode,
    /// A constant whose name has this prefix, or a number up to this one.
    Constant(&'static str, u64),
    /// The field is not known, or takes many forms.
    Any,
}

#[derive(Clone, Copy)]
pub(super) struct NodeKind {
    pub(super) name: &'static str,
    fields: &'static str,
}

impl NodeKind {
    pub(super) fn named(name: &str) -> Option<Self> {
        let index = KINDS.binary_search_by_key(&name, |&(name, _)| name).ok()?;
        Some(Self { name: KINDS[index].0, fields: KINDS[index].1 })
    }

    pub(super) fn all() -> impl Iterator<Item = Self> + Clone {
        KINDS.iter().map(|&(name, fields)| Self { name, fields })
    }

    /// The name of each field, whether it is required, and whether it may be `null`.
    pub(super) fn fields(self) -> impl Iterator<Item = (&'static str, bool, bool)> + Clone {
        let read =
            |it: &'static str| (it.trim_end_matches('!'), it.ends_with('!'), !it.ends_with("!!"));
        self.fields.split_ascii_whitespace().map(read)
    }

    /// Whether it has a list of operands in place of fields.
    pub(super) fn is_positional(self) -> bool {
        matches!(self.name, "DIExpression" | "DIArgList")
    }

    pub(super) fn content(self, field: &str) -> Content {
        let (short, long) = (u16::MAX.into(), u32::MAX.into());
        match (self.name, field) {
            ("DICompileUnit", "flags") | ("DIMacro", "value") => Content::String,
            ("DIMacro" | "DIMacroFile", "type") => Content::Constant("DW_MACINFO_", 255),
            ("DICompositeType", "discriminator") | ("DITemplateValueParameter", "value") => {
                Content::Node
            }
            (_, "column" | "arg") => Content::Unsigned(short),
            (_, "line" | "scopeLine" | "align" | "discriminator" | "runtimeVersion")
            | (_, "virtualIndex" | "dwarfAddressSpace" | "attributes") => Content::Unsigned(long),
            (_, "dwoId") => Content::Unsigned(u64::MAX),
            (_, "name" | "linkageName" | "filename" | "directory" | "checksum" | "source")
            | (_, "producer" | "identifier" | "sysroot" | "sdk" | "header") => Content::String,
            (_, "isLocal" | "isDefinition" | "isOptimized" | "isUnsigned" | "isImplicitCode")
            | (_, "isDecl" | "defaulted" | "exportSymbols" | "splitDebugInlining") => {
                Content::Boolean
            }
            (_, "scope" | "file" | "type" | "types" | "baseType" | "elements" | "inlinedAt")
            | (_, "unit" | "declaration" | "retainedNodes" | "templateParams" | "var" | "expr")
            | (_, "enums" | "retainedTypes" | "globals" | "imports" | "macros" | "entity") => {
                Content::Node
            }
            (_, "size" | "offset" | "count" | "lowerBound" | "upperBound" | "stride" | "rank") => {
                Content::NumberOrNode
            }
            (_, "tag") => Content::Constant("DW_TAG_", short),
            (_, "language" | "runtimeLang") => Content::Constant("DW_LANG_", short),
            (_, "encoding") => Content::Constant("DW_ATE_", 255),
            (_, "cc") => Content::Constant("DW_CC_", 255),
            (_, "virtuality") => Content::Constant("DW_VIRTUALITY_", 2),
            (_, "checksumkind") => Content::Constant("CSK_", 0),
            (_, "flags") => Content::Constant("DIFlag", long),
            (_, "spFlags") => Content::Constant("DISPFlag", long),
            _ => Content::Any,
        }
    }
}

/// How many arguments follow the operation with this `code` in a `!DIExpression`.
pub(super) fn argument_count(code: u64) -> usize {
    match code {
        // `LLVM_fragment`, `LLVM_convert`, `bregx`, and the two `extract_bits`.
        0x1000 | 0x1001 | 0x92 | 0x1006 | 0x1007 => 2,
        // `constu`, `consts`, `plus_uconst`, `breg0` to `regx`, `deref_size`, `tag_offset`,
        // `entry_value` and `arg`.
        0x10 | 0x11 | 0x23 | 0x70..=0x90 | 0x94 | 0x1002 | 0x1003 | 0x1005 => 1,
        _ => 0,
    }
}
