//! An `op` or an `inst`, which becomes one [`Operation`] for each choice of its types.

use super::ast::{Name, OperationItem};
use super::expression::Evaluator;
use super::{Definitions, Result};
use crate::operation::Operation;
use crate::source::Source;
use crate::types::{Space, Type};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::sync::{Arc, PoisonError, RwLock};

/// An operation for all its types, or an instruction.
pub struct Signature {
    pub(super) item: OperationItem,
    /// Those of the parameters, and then of the result.
    types: Vec<Written>,
    source: Arc<Source>,
    position: usize,
    instruction: Option<Arc<Operation>>,
    instances: RwLock<FxHashMap<SmallVec<[Type; 3]>, Arc<Operation>>>,
}

#[derive(Clone, Copy)]
enum Written {
    Variable(usize),
    Fixed(Option<Type>),
}

/// A type for each type variable of a [`Signature`], where it is known yet.
pub(super) type Assignment = SmallVec<[Option<Type>; 3]>;

fn sample_types(class: &str) -> Option<&'static [Type]> {
    match class {
        "int" | "value" => Some(&[Type::I32, Type::I64, Type::I16]),
        "float" => Some(&[Type::F32, Type::F64]),
        "memory" => Some(&[Type::Memory(Space::Private)]),
        _ => None,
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
        if let Some((_, class)) = item.variables.iter().find(|(_, class)| sample_types(&class.text).is_none()) {
            return Err(source.error(class.span, "expected `int`, `float`, `value` or `memory`"));
        }
        if item.variables.len() > 3 {
            return Err(source.error(item.name.span, "an operation has at most three type variables"));
        }
        let written = item.params.iter().map(|param| param.ty.as_ref()).chain([item.results.first()]);
        let ty = |name: Option<&Name>| {
            let name = name.map_or("", |name| &name.text);
            let fixed = Written::Fixed(Type::named(name).or_else(|| definitions.language.bank(name).map(|(_, ty)| ty)));
            item.variables.iter().position(|(variable, _)| variable.text == name).map_or(fixed, Written::Variable)
        };
        let types = written.map(ty).collect();
        let mut signature =
            Self { item, types, source: source.clone(), position, instruction: None, instances: RwLock::default() };
        if !signature.item.spellings.is_empty() {
            signature.instruction = signature.at(definitions, &[])?;
        }
        Ok(signature)
    }

    /// Checks it at a few types.
    pub(super) fn check(&self, definitions: &Definitions) -> Result<()> {
        self.instances_where(definitions, |class| sample_types(class).unwrap_or_default()).map(drop)
    }

    pub fn name(&self) -> &str {
        &self.item.name.text
    }

    pub fn arity(&self) -> usize {
        self.item.params.len()
    }

    /// What an instruction's definition has been checked against, beyond a manual.
    pub fn evidence(&self) -> Option<&str> {
        self.item.evidence.as_deref()
    }

    pub fn instruction(&self) -> Option<Arc<Operation>> {
        self.instruction.clone()
    }

    /// This lane instruction on as many lanes as give a result of type `ty`.
    pub(super) fn repeated(&self, definitions: &Definitions, ty: Type) -> Option<Arc<Operation>> {
        let lane = self.instruction()?;
        let mut instances = self.instances.write().unwrap_or_else(PoisonError::into_inner);
        if !instances.contains_key(&[ty][..]) {
            let op = Evaluator::new(definitions, &self.source, self.position).repeated(lane, ty)?;
            instances.insert([ty][..].into(), op.into());
        }
        instances.get(&[ty][..]).cloned()
    }

    pub(super) fn unassigned(&self) -> Assignment {
        self.item.variables.iter().map(|_| None).collect()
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
        if let Some(op) = self.instances.read().unwrap_or_else(PoisonError::into_inner).get(types) {
            return Ok(Some(op.clone()));
        }
        let fits = |((_, class), ty): (&(Name, Name), &Type)| {
            matches!(
                (&class.text[..], ty),
                ("int" | "value", Type::Int(_)) | ("float" | "value", Type::Float(_)) | ("memory", Type::Memory(_))
            )
        };
        if !self.item.variables.iter().zip(types).all(fits) {
            return Ok(None);
        }
        let op = Evaluator::new(definitions, &self.source, self.position).operation(&self.item, types)?;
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
        types_of: impl Fn(&str) -> &'t [Type],
    ) -> Result<Vec<Arc<Operation>>> {
        let mut choices = vec![Vec::new()];
        for (_, class) in &self.item.variables {
            let longer = |choice: &Vec<Type>| {
                types_of(&class.text).iter().map(|ty| [&choice[..], &[*ty]].concat()).collect::<Vec<_>>()
            };
            choices = choices.iter().flat_map(longer).collect();
        }
        choices.iter().filter_map(|types| self.at(definitions, types).transpose()).collect()
    }
}
