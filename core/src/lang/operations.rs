//! Turns the definition of an operation, an instruction or an opaque function into its formula.

use super::Result;
use super::ast::{Clause, Name, OpaqueItem, OperationItem, Param, SpellingItem};
use super::definitions::DefinitionKind;
use super::expression::Evaluator;
use super::value::Value;
use crate::operation::{Flags, Input, MemoryUse, Operation, Parameter};
use crate::spelling::{Bank, Spelling};
use crate::term::{Bound, Domain, Node, Opaque, Term};
use crate::types::Type;
use std::sync::Arc;

impl Evaluator<'_> {
    fn parameter_type(&self, param: &Param) -> Result<Type> {
        let missing = || self.error(param.name.span, format!("`{}` needs a type", param.name.text));
        self.resolve_type(param.ty.as_ref().ok_or_else(missing)?)
    }

    fn operand_type(&self, item: &OperationItem, name: &Name) -> Result<(Bank, Type)> {
        let banked = self.definitions.language.bank(&name.text).filter(|_| !item.spellings.is_empty());
        banked.map_or_else(|| Ok((Bank::Vector, self.resolve_type(name)?)), Ok)
    }

    fn spelling(&self, op: &Operation, item: &SpellingItem) -> Result<Spelling> {
        let fail = |message: String| self.error(item.format.span, message);
        let language = self.definitions.language;
        let format = (language.formats)(&item.format.text, op).map_err(fail)?;
        let mnemonic = (language.mnemonic)(&item.format.text, &op.name, &item.mnemonic).map_err(fail)?;
        if op.is_instruction() && op.role() != format.role {
            return Err(fail("a modifier or a barrier has one format".to_string()));
        }
        let lanes = language.lane_feature;
        let is_for_lanes = format.feature == lanes;
        if op.is_instruction() && op.is_lane_instruction() != is_for_lanes {
            return Err(fail(format!("an instruction of {lanes} has only {lanes}'s formats")));
        }
        let mut on = item.on.clone();
        on.0.push((format.feature.to_string(), true));
        Ok(Spelling { format, format_name: item.format.text.clone(), mnemonic, on, is_for_lanes })
    }

    /// `item` with its type variables set to `types`; `None` where its `requires` rules those types out.
    pub fn operation(mut self, item: &OperationItem, types: &[Type]) -> Result<Option<Operation>> {
        let is_generic = item.spellings.is_empty();
        (self.may_choose, self.may_ask_poison) = (true, is_generic);
        self.scope
            .extend(item.variables.iter().zip(types).map(|((name, _), ty)| (name.text.clone(), Value::Type(*ty))));
        let (banks, results): (Vec<Bank>, Vec<Type>) =
            item.results.iter().map(|name| self.operand_type(item, name)).collect::<Result<_>>()?;
        let (mut parameters, mut poison) = (Vec::new(), Vec::new());
        for (index, param) in item.params.iter().enumerate() {
            let (bank, ty) = match &param.ty {
                Some(name) => self.operand_type(item, name)?,
                None => (Bank::Vector, self.parameter_type(param)?),
            };
            if param.lazy && !is_generic {
                return Err(self.error(param.name.span, "an instruction knows nothing of poison, so nothing is `lazy`"));
            }
            if is_generic && !param.lazy && !ty.is_memory() {
                poison.push(self.input(Input::Poison(index), 1));
            }
            parameters.push(Parameter { name: param.name.text.clone(), ty, lazy: param.lazy, bank });
        }
        self.check_signature(item, &parameters, &results)?;
        for (index, parameter) in parameters.iter().enumerate() {
            self.bind_input(&parameter.name, index, parameter.ty);
        }

        let (mut flags, mut undefined) = (Flags::NONE, Vec::new());
        for clause in &item.clauses {
            match clause {
                Clause::Let(binding) => self.bind(binding)?,
                Clause::Requires(condition) => {
                    let term = self.typed(condition, Type::I1)?;
                    match self.terms.as_const(term) {
                        Some(holds) if holds.is_true() => {}
                        Some(_) => return Ok(None),
                        None => return Err(self.error(condition.span, "`requires` is for conditions on types")),
                    }
                }
                Clause::Poison { flag, condition } => {
                    let mut term = self.typed(condition, Type::I1)?;
                    if let Some(name) = flag {
                        let unknown = || self.error(name.span, format!("unknown flag `{}`", name.text));
                        let flag = Flags::named(&name.text).ok_or_else(unknown)?;
                        let set = self.input(Input::Flag(flag), 1);
                        (flags, term) = (flags.with(flag), self.terms.and(&set, &term));
                    }
                    poison.push(term);
                }
                Clause::Undefined(condition) => undefined.push(self.typed(condition, Type::I1)?),
            }
        }

        let mut outputs = self.results(item, &results, &mut poison)?;
        if is_generic && self.touch.as_ref().is_some_and(|touch| !touch.writes) {
            poison.push(self.input(Input::LoadedPoison, 1));
        }
        outputs.extend([self.terms.any(&poison), self.terms.any(&undefined)]);
        let memory = self.touch.as_ref().map(|touch| MemoryUse {
            parameter: touch.parameter,
            address: self.formula(&[touch.address]),
            bytes: touch.bytes,
            writes: touch.writes,
            frozen_to: touch.frozen_to,
        });
        if memory.is_some() != parameters.iter().any(|parameter| parameter.ty.is_memory()) {
            return Err(self.error(item.name.span, "a definition that takes memory must `read` or `write` it"));
        }
        let mut op = Operation {
            name: item.name.text.clone(),
            position: self.visible,
            key: Operation::key_of(self.visible, &parameters, &results),
            parameters,
            result: results[0],
            results,
            result_banks: banks,
            formula: self.formula(&outputs).into(),
            memory,
            choices: std::mem::take(&mut self.choices),
            flags,
            commutes: item.commutes,
            spellings: Vec::new(),
            repeats: None,
            assumptions: item.assumptions.iter().cloned().chain(std::mem::take(&mut self.assumptions)).collect(),
        };
        for spelling in &item.spellings {
            op.spellings.push(self.spelling(&op, spelling)?);
        }
        Ok(Some(op))
    }

    fn check_signature(&self, item: &OperationItem, parameters: &[Parameter], results: &[Type]) -> Result<()> {
        let types = || parameters.iter().map(|parameter| parameter.ty).chain(results.iter().copied());
        let can_commute =
            matches!(parameters, [a, b, ..] if (a.ty, a.bank) == (b.ty, b.bank)) && !types().any(Type::is_memory);
        let formats: Vec<&str> = item.spellings.iter().map(|spelling| &spelling.format.text[..]).collect();
        let fault = if item.commutes && !can_commute {
            "`commutes` needs two operands of one type, and no memory"
        } else if item.spellings.is_empty() && types().any(|ty| matches!(ty, Type::Mask | Type::Scc)) {
            "only an instruction has `mask` and `scc` operands"
        } else if !item.spellings.is_empty()
            && !(self.definitions.language.are_registers)(&formats, parameters, results)
        {
            "an instruction's operands are whole registers: 32 or 64 bits, their low 16, `mask`, `scc` or memory"
        } else if !item.spellings.is_empty() && types().any(|ty| ty == Type::I1) {
            "an instruction's truth values are `mask` or `scc`"
        } else if parameters.iter().filter(|parameter| parameter.ty.is_memory()).count() > 1 {
            "a definition takes at most one memory"
        } else {
            return Ok(());
        };
        Err(self.error(item.name.span, fault))
    }

    fn results(&mut self, item: &OperationItem, types: &[Type], poison: &mut Vec<Term>) -> Result<Vec<Term>> {
        let span = item.body.span;
        let value = self.evaluate(&item.body)?;
        let stores = self.touch.as_ref().is_some_and(|touch| touch.writes);
        match (value, types) {
            (Value::Stored(bits, stored_poison, found), [wanted]) if found == *wanted => {
                poison.push(stored_poison);
                Ok(vec![bits])
            }
            _ if stores => Err(self.error(span, "the only result of a store is the memory that `write` gives")),
            (Value::Tuple(values), _) if values.len() == types.len() => {
                values.iter().zip(types).map(|(value, ty)| self.coerce(value, *ty, span)).collect()
            }
            (value, [ty]) => Ok(vec![self.coerce(&value, *ty, span)?]),
            _ => Err(self.error(span, format!("expected {} results", types.len()))),
        }
    }

    pub fn opaque(mut self, item: &OpaqueItem) -> Result<DefinitionKind> {
        let parameters: Vec<Type> =
            item.params.iter().map(|param| self.parameter_type(param)).collect::<Result<_>>()?;
        let result = self.parameter_type(&item.result)?;
        if parameters.iter().chain([&result]).any(|ty| !matches!(ty, Type::Int(_) | Type::Float(_))) {
            return Err(self.error(item.name.span, "an opaque function takes and gives integers and floats"));
        }
        // Binding in order makes variable i the i-th parameter, as `Bound` expects.
        for (index, (param, ty)) in item.params.iter().zip(&parameters).enumerate() {
            self.bind_input(&param.name.text, index, *ty);
        }
        self.input(Input::Bits(parameters.len()), result.width());
        let witness = self.typed(&item.witness.value, result)?;
        self.scope.extend(item.witness.names.iter().map(|name| (name.text.clone(), Value::Typed(witness, result))));
        self.bind_input(&item.result.name.text, parameters.len(), result);
        let ensures = self.typed(&item.ensures, Type::I1)?;
        let whole = self.formula(&[witness, ensures]);
        if whole.inputs.len() > parameters.len() + 1
            || whole.program.nodes().iter().any(|n| matches!(n, Node::Call(..)))
        {
            return Err(self.error(item.name.span, "a bound can use neither the float mode nor an opaque function"));
        }
        let bound = Bound {
            ensures: self.terms.program(&[ensures]),
            witness: self.terms.program(&[witness]),
            approximates: matches!(result, Type::Float(_)),
        };
        // The name is the function's identity, so one that hides another needs its own.
        let primes =
            "'".repeat(self.definitions.versions(&item.name.text).filter(|it| it.position < self.visible).count());
        let function = Opaque {
            name: item.name.text.clone() + &primes,
            parameter_widths: parameters.iter().map(|ty| ty.width()).collect(),
            width: result.width(),
            bound: Some(bound),
        };
        Ok(DefinitionKind::Opaque { function: Arc::new(function), parameters, result })
    }
}
