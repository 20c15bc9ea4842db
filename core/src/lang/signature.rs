//! An `op` or an `inst`, which becomes one [`Operation`] for each choice of its types.

use super::ast::{Name, OperationItem};
use super::expression::Evaluator;
use super::prepared::{Reader, Writer};
use super::{Definitions, Result};
use crate::operation::Operation;
use crate::source::Source;
use crate::types::{Space, Type};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::sync::{Arc, OnceLock, PoisonError, RwLock};

/// An operation for all its types, or an instruction.
pub struct Signature {
    /// A prepared one reads this only for types at which it is not stored.
    pub(super) item: OnceLock<Box<OperationItem>>,
    name: String,
    evidence: Option<String>,
    /// That of each type variable.
    classes: SmallVec<[Class; 3]>,
    /// Those of the parameters, and then of the result.
    types: Vec<Written>,
    source: Arc<Source>,
    position: usize,
    pub(super) instruction: Option<Arc<Operation>>,
    instances: RwLock<FxHashMap<Types, Arc<Operation>>>,
    /// The bytes of each instance that was prepared.
    stored: Vec<(Types, &'static [u8])>,
}

/// What tells the instances apart: the types of the variables, or the result of a repeated instruction.
type Types = SmallVec<[Type; 3]>;

#[derive(Clone, Copy)]
pub(super) enum Written {
    Variable(usize),
    Fixed(Option<Type>),
}

#[derive(Clone, Copy)]
pub(super) enum Class {
    Int,
    Float,
    Value,
    Memory,
}

/// A type for each type variable of a [`Signature`], where it is known yet.
pub(super) type Assignment = SmallVec<[Option<Type>; 3]>;

impl Class {
    fn named(name: &str) -> Option<Self> {
        match name {
            "int" => Some(Self::Int),
            "float" => Some(Self::Float),
            "value" => Some(Self::Value),
            "memory" => Some(Self::Memory),
            _ => None,
        }
    }

    fn samples(self) -> &'static [Type] {
        match self {
            Self::Int | Self::Value => &[Type::I32, Type::I64, Type::I16],
            Self::Float => &[Type::F32, Type::F64],
            Self::Memory => &[Type::Memory(Space::Private)],
        }
    }

    fn has(self, ty: Type) -> bool {
        matches!(
            (self, ty),
            (Self::Int | Self::Value, Type::Int(_))
                | (Self::Float | Self::Value, Type::Float(_))
                | (Self::Memory, Type::Memory(_))
        )
    }
}

impl Signature {
    /// An instruction gets its formula at once, and an operation for each choice of types when that is used.
    pub(super) fn new(
        definitions: &Definitions,
        item: OperationItem,
        source: &Arc<Source>,
        position: usize,
    ) -> Result<Self> {
        let class = |(_, class): &(Name, Name)| {
            let unknown = || source.error(class.span, "expected `int`, `float`, `value` or `memory`");
            Class::named(&class.text).ok_or_else(unknown)
        };
        let classes = item.variables.iter().map(class).collect::<Result<_>>()?;
        if item.variables.len() > 3 {
            return Err(source.error(item.name.span, "an operation has at most three type variables"));
        }
        let written = item.params.iter().map(|param| param.ty.as_ref()).chain([item.results.first()]);
        let ty = |name: Option<&Name>| {
            let name = name.map_or("", |name| &name.text);
            let fixed = Written::Fixed(Type::named(name).or_else(|| definitions.language.bank(name).map(|(_, ty)| ty)));
            item.variables.iter().position(|(variable, _)| variable.text == name).map_or(fixed, Written::Variable)
        };
        let (types, is_instruction) = (written.map(ty).collect(), !item.spellings.is_empty());
        let mut signature = Self {
            name: item.name.text.clone(),
            evidence: item.evidence.clone(),
            item: Box::new(item).into(),
            classes,
            types,
            source: source.clone(),
            position,
            instruction: None,
            instances: RwLock::default(),
            stored: Vec::new(),
        };
        if is_instruction {
            signature.instruction = signature.at(definitions, &[])?;
        }
        Ok(signature)
    }

    /// Its instances are to follow, each with its offset.
    pub(super) fn put(&self, writer: &mut Writer<'_>) {
        writer.put(&self.name);
        writer.put(&self.evidence);
        writer.put(&self.classes);
        writer.put(&self.types);
        writer.put(&self.instruction.is_some());
    }

    pub(super) fn take(reader: &mut Reader<'_>, bytes: &'static [u8], source: &Arc<Source>, position: usize) -> Self {
        let ((name, evidence), (classes, types), is_instruction) =
            (reader.take(), reader.take(), reader.take::<bool>());
        let stored = (0..reader.take::<usize>()).map(|_| (reader.take(), &bytes[reader.take::<usize>()..])).collect();
        let (item, source, instances) = (OnceLock::new(), source.clone(), RwLock::default());
        let mut signature =
            Self { item, name, evidence, classes, types, source, position, instruction: None, instances, stored };
        if is_instruction {
            signature.instruction = signature.read_stored(None, &[]).map(Arc::new);
        }
        signature
    }

    fn read_stored(&self, definitions: Option<&Definitions>, types: &[Type]) -> Option<Operation> {
        let (_, rest) = self.stored.iter().find(|(stored, _)| **stored == *types)?;
        Some(Reader { rest, text: "", definitions }.take())
    }

    /// The instances that have been needed so far.
    pub(super) fn made(&self) -> Vec<(Types, Arc<Operation>)> {
        self.instances.read().unwrap_or_else(PoisonError::into_inner).clone().into_iter().collect()
    }

    pub(super) fn item(&self, definitions: &Definitions) -> &OperationItem {
        if self.item.get().is_none() {
            definitions.at(self.position).meaning(definitions);
        }
        self.item.get().expect("reading a definition gives it its item")
    }

    /// Checks it at a few types.
    pub(super) fn check(&self, definitions: &Definitions) -> Result<()> {
        self.instances_where(definitions, Class::samples).map(drop)
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn arity(&self) -> usize {
        self.types.len() - 1
    }

    /// What an instruction's definition has been checked against, beyond a manual.
    pub fn evidence(&self) -> Option<&str> {
        self.evidence.as_deref()
    }

    pub fn instruction(&self) -> Option<Arc<Operation>> {
        self.instruction.clone()
    }

    /// This lane instruction on as many lanes as give a result of type `ty`.
    pub(super) fn repeated(&self, definitions: &Definitions, ty: Type) -> Option<Arc<Operation>> {
        let lane = self.instruction()?;
        let mut instances = self.instances.write().unwrap_or_else(PoisonError::into_inner);
        if !instances.contains_key(&[ty][..]) {
            let made = || Evaluator::new(definitions, &self.source, self.position).repeated(lane, ty);
            let op = self.read_stored(Some(definitions), &[ty]).or_else(made)?;
            instances.insert([ty][..].into(), op.into());
        }
        instances.get(&[ty][..]).cloned()
    }

    pub(super) fn unassigned(&self) -> Assignment {
        SmallVec::from_buf_and_len([None; 3], self.classes.len())
    }

    /// The type of parameter `index`, or of the result when `index` is the arity.
    pub(super) fn type_at(&self, index: usize, assignment: &Assignment) -> Option<Type> {
        match self.types[index] {
            Written::Variable(variable) => assignment[variable],
            Written::Fixed(ty) => ty,
        }
    }

    /// Records that position `index` has type `ty`, unless its type is settled already.
    pub(super) fn learn(&self, index: usize, ty: Option<Type>, assignment: &mut Assignment) {
        if let Written::Variable(variable) = self.types[index] {
            assignment[variable] = assignment[variable].or(ty);
        }
    }

    pub(super) fn at(&self, definitions: &Definitions, types: &[Type]) -> Result<Option<Arc<Operation>>> {
        if self.instruction.is_some() {
            return Ok(self.instruction());
        }
        if let Some(op) = self.instances.read().unwrap_or_else(PoisonError::into_inner).get(types) {
            return Ok(Some(op.clone()));
        }
        if !self.classes.iter().zip(types).all(|(class, ty)| class.has(*ty)) {
            return Ok(None);
        }
        let op = match self.read_stored(None, types) {
            None => {
                Evaluator::new(definitions, &self.source, self.position).operation(self.item(definitions), types)?
            }
            stored => stored,
        };
        let mut instances = self.instances.write().unwrap_or_else(PoisonError::into_inner);
        Ok(op.map(|op| instances.entry(types.into()).or_insert_with(|| Arc::new(op)).clone()))
    }

    /// The operation on operands of these types. `result` is needed only where the operands do not settle it.
    pub fn resolve(&self, definitions: &Definitions, args: &[Type], result: Option<Type>) -> Option<Arc<Operation>> {
        if args.len() != self.arity() {
            return None;
        }
        let mut assignment = self.unassigned();
        args.iter().enumerate().for_each(|(index, ty)| self.learn(index, Some(*ty), &mut assignment));
        self.learn(args.len(), result, &mut assignment);
        let types: SmallVec<[Type; 3]> = assignment.into_iter().collect::<Option<_>>()?;
        let op = self.at(definitions, &types).ok()??;
        let agrees = op.parameters.iter().map(|parameter| parameter.ty).eq(args.iter().copied());
        (agrees && result.is_none_or(|ty| ty == op.result())).then_some(op)
    }

    /// The operation at every choice of its type variables from `types`.
    pub fn instances_over(&self, definitions: &Definitions, types: &[Type]) -> Result<Vec<Arc<Operation>>> {
        self.instances_where(definitions, |_| types)
    }

    fn instances_where<'t>(
        &self,
        definitions: &Definitions,
        types_of: impl Fn(Class) -> &'t [Type],
    ) -> Result<Vec<Arc<Operation>>> {
        let mut choices = vec![Vec::new()];
        for class in &self.classes {
            let longer = |choice: &Vec<Type>| {
                types_of(*class).iter().map(|ty| [&choice[..], &[*ty]].concat()).collect::<Vec<_>>()
            };
            choices = choices.iter().flat_map(longer).collect();
        }
        choices.iter().filter_map(|types| self.at(definitions, types).transpose()).collect()
    }
}
