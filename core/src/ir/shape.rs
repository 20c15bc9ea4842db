//! LLVM's types, and the scalars that make them up.

use crate::types::{FloatFormat, Type};
use std::fmt;
use std::sync::Arc;

pub const COMMON_SCALARS: [Type; 7] = [Type::I1, Type::I8, Type::I16, Type::I32, Type::I64, Type::F32, Type::F64];

/// The most scalars that one value may have.
pub const MAX_ELEMENTS: u64 = 4096;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Shape {
    Void,
    Scalar(Type),
    /// `space` is LLVM's number for the address space.
    Pointer {
        space: u32,
        width: u32,
    },
    /// Its scalars are its lowest 64 bits and the others. Only a linked function has one.
    Wide(WideFloat),
    Vector(u64, Arc<Shape>),
    Array(u64, Arc<Shape>),
    Struct {
        fields: Arc<[Shape]>,
        packed: bool,
    },
}

/// A float that no definition computes on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WideFloat {
    /// 80 bits, with the significand's leading bit written out.
    Extended,
    /// IEEE binary128.
    Quadruple,
}

impl WideFloat {
    pub fn width(self) -> u32 {
        if self == Self::Extended { 80 } else { 128 }
    }
}

impl Shape {
    /// `==`, with no call for the commonest.
    #[inline]
    pub fn is(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Scalar(a), Self::Scalar(b)) => a == b,
            (Self::Pointer { space, width }, Self::Pointer { space: other, width: its }) => {
                (space, width) == (other, its)
            }
            _ => self == other,
        }
    }

    /// The number of scalars.
    #[inline]
    pub fn count(&self) -> u64 {
        if matches!(self, Self::Scalar(_) | Self::Pointer { .. }) { 1 } else { self.count_members() }
    }

    fn count_members(&self) -> u64 {
        match self {
            Self::Void => 0,
            Self::Scalar(_) | Self::Pointer { .. } => 1,
            Self::Wide(_) => 2,
            Self::Vector(length, element) | Self::Array(length, element) => length.saturating_mul(element.count()),
            Self::Struct { fields, .. } => fields.iter().map(Self::count).fold(0, u64::saturating_add),
        }
    }

    /// The type of each scalar, in order.
    pub fn elements(&self) -> Vec<Type> {
        match self {
            _ if self.count() == 0 => Vec::new(),
            Self::Wide(format) => vec![Type::I64, Type::Int(format.width() - 64)],
            Self::Vector(length, element) | Self::Array(length, element) => element.elements().repeat(*length as usize),
            Self::Struct { fields, .. } => fields.iter().flat_map(Self::elements).collect(),
            _ => self.lane_type().into_iter().collect(),
        }
    }

    pub fn has_pointer(&self) -> bool {
        match self {
            Self::Vector(_, element) | Self::Array(_, element) => element.has_pointer(),
            Self::Struct { fields, .. } => fields.iter().any(Self::has_pointer),
            _ => matches!(self, Self::Pointer { .. }),
        }
    }

    /// A vector's element, or the shape itself.
    #[inline]
    pub fn lane(&self) -> &Self {
        if let Self::Vector(_, element) = self { element } else { self }
    }

    /// The type of a scalar or of a vector's lanes.
    #[inline]
    pub fn lane_type(&self) -> Option<Type> {
        match self.lane() {
            Self::Scalar(ty) => Some(*ty),
            Self::Pointer { width, .. } => Some(Type::Int(*width)),
            _ => None,
        }
    }

    /// As many lanes as this has, each of type `ty`.
    pub fn with_lane(&self, ty: Type) -> Self {
        match self {
            Self::Vector(length, _) => Self::Vector(*length, Arc::new(Self::Scalar(ty))),
            _ => Self::Scalar(ty),
        }
    }

    /// An aggregate's member, and how many scalars come before it.
    pub(crate) fn member(&self, index: u64) -> Option<(&Self, u64)> {
        match self {
            Self::Array(length, element) if index < *length => Some((element, index.saturating_mul(element.count()))),
            Self::Struct { fields, .. } => {
                let (before, rest) = fields.split_at_checked(usize::try_from(index).ok()?)?;
                Some((rest.first()?, before.iter().map(Self::count).fold(0, u64::saturating_add)))
            }
            _ => None,
        }
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Void => out.write_str("void"),
            Self::Wide(format) => write!(out, "a float of {} bits", format.width()),
            Self::Scalar(ty) => match FLOAT_NAMES.iter().find(|(_, format)| Type::Float(*format) == *ty) {
                Some((name, _)) => out.write_str(name),
                None => ty.fmt(out),
            },
            Self::Pointer { space: 0, .. } => out.write_str("ptr"),
            Self::Pointer { space, .. } => write!(out, "ptr addrspace({space})"),
            Self::Vector(length, element) => write!(out, "<{length} x {element}>"),
            Self::Array(length, element) => write!(out, "[{length} x {element}]"),
            Self::Struct { fields, packed } => {
                let fields = fields.iter().map(Self::to_string).collect::<Vec<_>>().join(", ");
                if *packed { write!(out, "<{{ {fields} }}>") } else { write!(out, "{{ {fields} }}") }
            }
        }
    }
}

pub const FLOAT_NAMES: [(&str, FloatFormat); 4] = [
    ("half", FloatFormat::Half),
    ("bfloat", FloatFormat::BFloat),
    ("float", FloatFormat::Single),
    ("double", FloatFormat::Double),
];
