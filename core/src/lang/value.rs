//! What an expression evaluates to. A literal has no width until it meets a typed value; it must then fit.

use crate::bits::Bits;
use crate::float;
use crate::term::{Domain, Term, Terms};
use crate::types::Type;
use num_bigint::BigInt;
use std::rc::Rc;

#[derive(Clone)]
pub enum Value {
    /// Of an integer or float type.
    Typed(Term, Type),
    Integer(BigInt),
    Decimal(String),
    /// An `if` between two values that have no type yet, and how many literals it holds.
    Either(Term, Rc<[Value; 2]>, usize),
    Type(Type),
    Tuple(Rc<[Value]>),
    /// The memory parameter of this number.
    Memory(usize, Type),
    /// The memory after the operation's store: the stored bits, and whether they are poison.
    Stored(Term, Term, Type),
}

/// The type by which expressions know a value: lane masks and condition codes are truth values.
pub fn expression_type(ty: Type) -> Type {
    if matches!(ty, Type::Mask | Type::Scc) { Type::I1 } else { ty }
}

impl Value {
    pub fn ty(&self) -> Option<Type> {
        match self {
            Self::Typed(_, ty) | Self::Memory(_, ty) | Self::Stored(.., ty) => Some(*ty),
            _ => None,
        }
    }

    /// How many literals an untyped value holds; `None` for any other value.
    pub fn literals(&self) -> Option<usize> {
        match self {
            Self::Integer(_) | Self::Decimal(_) => Some(1),
            Self::Either(.., count) => Some(*count),
            _ => None,
        }
    }

    pub fn describe(&self) -> String {
        match self {
            Self::Typed(_, ty) => format!("`{ty}`"),
            Self::Integer(_) | Self::Decimal(_) | Self::Either(..) => "a number without a type".to_string(),
            Self::Type(ty) => format!("the type `{ty}`"),
            Self::Tuple(_) => "a tuple".to_string(),
            Self::Memory(..) | Self::Stored(..) => "memory".to_string(),
        }
    }

    /// This value as a term of type `ty`, or why it is none.
    pub fn term(&self, terms: &mut Terms, ty: Type) -> Result<Term, String> {
        let ty = expression_type(ty);
        let bits = match (self, ty) {
            (Self::Typed(term, found), _) if *found == ty => return Ok(*term),
            (Self::Either(condition, arms, _), _) => {
                let (then, otherwise) = (arms[0].term(terms, ty)?, arms[1].term(terms, ty)?);
                return Ok(terms.ite(condition, &then, &otherwise));
            }
            (Self::Integer(value), Type::Int(width)) => {
                Bits::fitting(width, value).ok_or_else(|| format!("{value} does not fit in `{ty}`"))?
            }
            (Self::Decimal(text), Type::Float(format)) => {
                float::parse(format, text).ok_or_else(|| format!("`{text}` is not a number"))?
            }
            (Self::Integer(value), Type::Float(_)) => {
                return Err(format!("expected `{ty}`, found an integer: write `{value}.0`"));
            }
            (Self::Decimal(_), _) => return Err(format!("expected `{ty}`, found a float")),
            _ => return Err(format!("expected `{ty}`, found {}", self.describe())),
        };
        Ok(terms.constant(bits))
    }
}
