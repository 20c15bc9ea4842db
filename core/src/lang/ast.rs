//! The syntax trees of the rule language.

use crate::rule::RuleKind;
use crate::source::Span;
use crate::spelling::FeatureTest;
use num_bigint::BigInt;

#[derive(Clone, Debug)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum ExprKind {
    Integer(BigInt),
    Decimal(String),
    Name(String),
    /// `#NAME`
    Constant(String),
    /// `name[modifiers](args)`
    Call {
        name: Name,
        modifiers: Vec<Name>,
        args: Vec<Expr>,
    },
    Unary(Name, Box<Expr>),
    Binary(Name, Box<Expr>, Box<Expr>),
    If(Box<[Expr; 3]>),
    Block(Vec<Let>, Box<Expr>),
    Field(Box<Expr>, Name),
    /// `value[low..end]`, or `value[low]` for one bit.
    Slice {
        value: Box<Expr>,
        low: Box<Expr>,
        end: Option<Box<Expr>>,
    },
    /// `{expr}`
    Computed(Box<Expr>),
    /// `expr: type`
    Typed(Box<Expr>, Name),
    /// `name @ pattern`
    Bind(Name, Box<Expr>),
    Tuple(Vec<Expr>),
}

#[derive(Clone, Debug)]
pub struct Let {
    pub names: Vec<Name>,
    pub value: Expr,
}

#[derive(Clone, Debug)]
pub struct Param {
    pub name: Name,
    pub ty: Option<Name>,
    pub lazy: bool,
}

#[derive(Debug)]
pub enum Item {
    Function(FunctionItem),
    Opaque(OpaqueItem),
    Operation(OperationItem),
    Vector(VectorItem),
    Rule(RuleItem),
}

/// `i16[8]`, or without a count a scalar.
#[derive(Clone, Copy, Debug)]
pub struct VectorType {
    pub lane: crate::types::Type,
    pub count: Option<u32>,
}

#[derive(Debug)]
pub struct VectorItem {
    /// The intrinsic's name.
    pub name: Name,
    pub params: Vec<(Name, VectorType)>,
    /// The operands that must be constants, by position, each with the condition on its value.
    pub immediates: Vec<(usize, Expr)>,
    pub result: VectorType,
    pub body: Expr,
}

#[derive(Debug)]
pub struct FunctionItem {
    pub name: Name,
    pub params: Vec<Param>,
    pub assumptions: Vec<String>,
    pub body: Expr,
}

#[derive(Debug)]
pub struct OpaqueItem {
    pub name: Name,
    pub params: Vec<Param>,
    pub result: Param,
    pub witness: Let,
    pub ensures: Expr,
}

/// An `op`, or, with spellings, an `inst`.
#[derive(Debug)]
pub struct OperationItem {
    pub name: Name,
    pub params: Vec<Param>,
    pub results: Vec<Name>,
    /// Each type variable with its class: `int`, `float`, `value` or `memory`.
    pub variables: Vec<(Name, Name)>,
    pub commutes: bool,
    pub intrinsic: Option<String>,
    pub spellings: Vec<SpellingItem>,
    pub evidence: Option<String>,
    pub assumptions: Vec<String>,
    pub clauses: Vec<Clause>,
    pub body: Expr,
}

#[derive(Debug)]
pub struct SpellingItem {
    pub format: Name,
    pub mnemonic: String,
    pub on: FeatureTest,
}

#[derive(Debug)]
pub enum Clause {
    Let(Let),
    /// A condition on the types.
    Requires(Expr),
    Poison {
        flag: Option<Name>,
        condition: Expr,
    },
    Undefined(Expr),
}

#[derive(Debug)]
pub struct RuleItem {
    pub kind: RuleKind,
    pub name: Name,
    pub on: Vec<(Name, bool)>,
    pub pattern: Expr,
    pub guards: Vec<Expr>,
    pub preferences: Vec<Expr>,
    pub replacement: Expr,
    pub hints: Vec<HintItem>,
}

#[derive(Debug)]
pub enum HintItem {
    Lemma(Expr),
    Split(Expr),
    Try(Vec<(Name, Expr)>),
}

pub fn feature_test(features: &[(Name, bool)]) -> FeatureTest {
    FeatureTest(features.iter().map(|(name, wanted)| (name.text.clone(), *wanted)).collect())
}
