//! The trusted table of what no rule selects: ordered accesses, the stack, threads' variables and a few intrinsics.
//!
//! x86 orders its memory as a total store order. So only a sequentially consistent store or fence needs more than a plain
//! access, once nothing is moved across it.

use super::calls::{ALIGN_STACK, WIDEST_ALIGNMENT};
use super::pairs::is_pair;
use super::passing::carrier;
use super::pieces::{ScalarEffect, Value};
use super::scalars::Work;
use super::templates::{GENERAL, fixed, steps, template};
use crate::error::CompileError;
use crate::machine::Anchor;
use crate::machine::x86::{Action, CallSite, Step, Template};
use crate::passes::cfg::Block;
use truelow_core::dag::{Dag, NodeId};
use truelow_core::effect::{Effect, EffectKind, Ordering, Scope};
use truelow_core::linked::ThreadModel;
use truelow_core::types::Type;
use truelow_semantics::x86::code::{Access, Argument, Base, Encodable, FIRST_OPERAND, Target};
use truelow_semantics::x86::convention::{Carrier, Place};
use truelow_semantics::x86::{Class, RAX};

/// Whether an atomic update must become a loop.
pub fn needs_loop(effect: &Effect, dag: &Dag) -> bool {
    let EffectKind::Update(name, _) = effect.kind else { return false };
    !matches!(name, "replace" | "add") || is_pair(effect, dag)
}

fn suffix(ty: Type) -> &'static str {
    ["b", "w", "l", "q"][(ty.width() / 8).ilog2() as usize]
}

impl<'a> Work<'a> {
    /// Ends the block with `template`, whose first results are those of `nodes`.
    pub fn apply(&mut self, template: Template, operands: Vec<Value>, nodes: &[NodeId]) -> ScalarEffect {
        let first = self.carriers.len();
        for (index, result) in template.results.iter().enumerate() {
            let ty = nodes.get(index).map(|node| self.given.cfg.dag[*node].ty);
            let bytes = if result.class == Class::Vector { ty.map_or(0, |ty| ty.width() / 8).max(16) } else { 8 };
            self.carriers.push(Carrier { class: result.class, bytes, place: Place::Register(0) });
            if let Some(ty) = ty {
                self.values[nodes[index].index()] = carrier(first + index, ty);
            }
        }
        self.needs.note(&template);
        ScalarEffect { template: template.into(), operands, outcomes: first..self.carriers.len() }
    }

    pub fn dispatch(&mut self, index: Value, table: &[u32]) -> ScalarEffect {
        let jump = Template {
            action: Action::Dispatch(table.to_vec()),
            is_early_clobber: true,
            ..template("", &[GENERAL], &[GENERAL; 2])
        };
        self.apply(jump, vec![index], &[])
    }

    /// Leaves only the base in `address`, and gives the text of the operand if that is the first source.
    pub fn memory_operand(&self, address: &mut Value) -> String {
        let sum = self.maker(address).filter(|scalar| scalar.op.name == "add");
        let offset = sum.and_then(|sum| i32::try_from(sum.arg(1, &self.values).as_const()?.low() as i64).ok());
        if let Some((sum, _)) = sum.zip(offset) {
            *address = sum.arg(0, &self.values).clone();
        }
        format!("{}(%#0.8)", offset.unwrap_or(0))
    }

    /// `None` if it takes no instruction of its own.
    pub fn effect(&mut self, effect: &'a Effect, block: &Block<'_>) -> Result<Option<ScalarEffect>, CompileError> {
        let template = match &effect.kind {
            EffectKind::Call(call) => return self.call(effect, call, block).map(Some),
            EffectKind::Assembly(assembly) => return self.inline_assembly(assembly, effect).map(Some),
            EffectKind::Intrinsic(name) => return self.intrinsic(name, effect),
            EffectKind::Fence(order) if order.ordering == Ordering::Sequential && order.scope != Scope::Thread => {
                template("mfence", &[], &[])
            }
            EffectKind::Fence(_) => return Ok(None),
            _ if is_pair(effect, &self.given.cfg.dag) => return self.access_pair(effect).map(Some),
            EffectKind::Load(_) | EffectKind::Store(_) | EffectKind::Update(..) | EffectKind::CompareExchange(_) => {
                return Ok(Some(self.access(effect)));
            }
        };
        Ok(Some(self.apply(template, Vec::new(), &[])))
    }

    fn access(&mut self, effect: &Effect) -> ScalarEffect {
        let mut operands = self.operands(&effect.args).into_vec();
        let memory = self.memory_operand(&mut operands[0]);
        let ty = operands.get(1).map_or_else(|| self.given.cfg.dag[effect.results[0]].ty, |value| value.ty);
        let (letter, bytes) = (suffix(ty), ty.width() / 8);
        let exchange = |mnemonic: &str| Template {
            tied: Some(1),
            ..template(&format!("{mnemonic}{letter} %#2.{bytes}, {memory}"), &[GENERAL; 2], &[GENERAL])
        };
        let template = match effect.kind {
            EffectKind::Load(_) if bytes < 4 => {
                template(&format!("movz{letter}l {memory}, %#1.4"), &[GENERAL], &[GENERAL])
            }
            EffectKind::Load(_) => template(&format!("mov{letter} {memory}, %#1.{bytes}"), &[GENERAL], &[GENERAL]),
            EffectKind::Store(order) if order.ordering != Ordering::Sequential => {
                template(&format!("mov{letter} %#1.{bytes}, {memory}"), &[GENERAL; 2], &[])
            }
            EffectKind::Store(_) | EffectKind::Update("replace", _) => exchange("xchg"),
            EffectKind::Update(..) => exchange("lock xadd"),
            _ => template(
                &format!("lock cmpxchg{letter} %#2.{bytes}, {memory}"),
                &[GENERAL, fixed(RAX), GENERAL],
                &[fixed(RAX)],
            ),
        };
        self.apply(template, operands, &effect.results)
    }

    fn intrinsic(&mut self, name: &str, effect: &Effect) -> Result<Option<ScalarEffect>, CompileError> {
        let mut operands = self.operands(&effect.args).into_vec();
        let moving = |text: &str, sources: &[_], results: &[_]| Template {
            action: Action::MovesStack,
            ..template(text, sources, results)
        };
        let template = match (name, &mut operands[..]) {
            _ if let Some(operation) = name.strip_prefix("extended.") => {
                return self.extended(operation, effect).map(Some);
            }
            ("va_start", [list]) => {
                self.start_list(list);
                return Ok(None);
            }

            ("threadlocal.address", [symbol])
                if let Some((Anchor::Symbol(number) | Anchor::Got(number), 0)) = symbol.as_address() =>
            {
                operands.clear();
                self.thread_local(number)
            }
            ("prefetch", [address, locality]) if let Some(level) = locality.as_const() => {
                let text = format!(
                    "prefetch{} {}",
                    ["nta", "t2", "t1", "t0"][level.low() as usize],
                    self.memory_operand(address)
                );
                operands.truncate(1);
                template(&text, &[GENERAL], &[])
            }
            ("alloca", [_]) => Template { tied: Some(0), ..moving(&self.growth()?, &[GENERAL], &[GENERAL]) },
            (ALIGN_STACK, []) => moving(&format!("andq $-{WIDEST_ALIGNMENT}, %rsp"), &[], &[]),
            ("stackrestore", [_]) => moving("movq %#0.8, %rsp", &[GENERAL], &[]),
            ("stacksave", []) => moving("movq %rsp, %#0.8", &[], &[GENERAL]),
            ("frameaddress", []) => {
                self.needs.has_record = true;
                template("movq %rbp, %#0.8", &[], &[GENERAL])
            }
            ("returnaddress", []) => template("movq (%entry), %#0.8", &[], &[GENERAL]),
            ("readcyclecounter", []) => template("rdtsc; shlq $32, %rdx; orq %rdx, %rax", &[], &[fixed(RAX), fixed(2)]),
            ("trap", []) => template("ud2", &[], &[]),
            ("debugtrap", []) => template("int3", &[], &[]),

            _ => return Err(CompileError::unsupported(format!("the intrinsic `llvm.{name}`"))),
        };
        if effect.results.len() > template.results.len() {
            return Err(CompileError::unsupported(format!("the intrinsic `llvm.{name}` with this result")));
        }
        Ok(Some(self.apply(template, operands, &effect.results)))
    }

    /// Lowers the stack by a multiple of 16 bytes. The room for callees' arguments moves down with it.
    fn growth(&self) -> Result<String, CompileError> {
        let probes = match self.given.plan.probe {
            Some(super::frame::Probe::Inline(step)) => {
                format!(
                    "1:; movq %rsp, -8(%rsp); cmpq ${step}, %#1.8; jb 2; subq ${step}, %rsp; subq ${step}, %#1.8; jmp 1; 2:"
                )
            }
            Some(_) => {
                return Err(CompileError::unsupported("an `alloca` of a varying size that a function must probe"));
            }
            None => String::new(),
        };
        Ok(format!("{probes}; subq %#1.8, %rsp; movq %rsp, -8(%rsp); leaq (%free), %#1.8"))
    }

    fn thread_local(&mut self, number: u32) -> Template {
        if self.needs.symbols[number as usize].thread_model == Some(ThreadModel::Dynamic) {
            let callee = Some(self.needs.library("__tls_get_addr"));
            let site = CallSite { callee, thread_local: Some(number), ..CallSite::default() };
            return Template { action: Action::Call(site), ..template("", &[], &[fixed(RAX)]) };
        }
        let entry = Argument::at(Base::Relative(Target::Symbol(number, Access::ThreadOffset)), 0);
        let mut template = template("", &[], &[GENERAL]);
        template.steps.push(Step::Code(Encodable::new("movq", &[Argument::general(FIRST_OPERAND, 8), entry])));
        template.steps.extend(steps("addq %fs:0, %#0.8"));
        template
    }
}
