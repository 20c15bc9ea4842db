//! A call as it is made: its callee, its arguments, and all the promises that bear on it.

use super::expr::Expr;
use super::machine::{Machine, Refusal};
use super::memory::KEY_BITS;
use super::run::{Action, EventKind};
use super::value::{Pointer, Value};
use std::collections::BTreeSet;
use truelow_core::ir::Shape;
use truelow_core::promise::{Captures, Locations, Promises, ValuePromises};
use truelow_core::step::{Call, Callee, Symbol, SymbolKind, scalars};

/// A call that is being made.
pub struct Site<'p> {
    pub call: &'p Call,
    pub action: Action<'p>,
    /// The callee, if it is always the same symbol.
    pub symbol: Option<&'p Symbol>,
    /// The promises of the call and of each function that it may be of, with whether they are made.
    pub promises: Vec<(Expr<'p>, &'p Promises)>,
    /// The scalars of each argument.
    pub arguments: Vec<Vec<Value<'p>>>,
    pub key: Expr<'p>,
}

/// A pointer among the arguments.
#[derive(Clone, Copy)]
pub struct Given<'p> {
    pub position: usize,
    pub pointer: Pointer<'p>,
    pub poison: Expr<'p>,
}

impl<'p> Site<'p> {
    pub fn promises(&self, test: impl Fn(&Promises) -> bool) -> Expr<'p> {
        let made = self.promises.iter().map(|(is_made, promises)| is_made.only_if(test(promises)));
        made.reduce(|a, b| a | b).expect("a call has its own promises")
    }

    pub fn promises_of(&self, position: usize, test: impl Fn(&ValuePromises) -> bool) -> Expr<'p> {
        self.promises(|promises| promises.parameters.get(position).is_some_and(&test))
    }

    /// Those that are always made.
    pub fn certain(&self) -> impl Iterator<Item = &'p Promises> {
        self.promises.iter().filter(|(is_made, _)| is_made.is_always()).map(|(_, promises)| *promises)
    }

    pub fn memory(&self) -> Locations {
        self.certain().fold(Locations::default(), |sum, promises| sum.and(promises.memory))
    }

    pub fn by_value(&self, position: usize) -> Option<u64> {
        self.certain().find_map(|promises| promises.parameters.get(position)?.by_value)
    }

    /// The most bytes of an argument that any promise says can be read.
    fn extent(&self, position: usize) -> u64 {
        let all = self.promises.iter().filter_map(|(_, promises)| promises.parameters.get(position));
        all.map(|it| it.dereferenceable.max(it.dereferenceable_or_null)).max().unwrap_or(0)
    }

    /// The text of each promise whose meaning is not modelled, with whether it is made.
    pub fn unmodelled(&self) -> Vec<(Expr<'p>, String)> {
        let mut found = Vec::new();
        for (is_made, promises) in &self.promises {
            let mut texts: Vec<String> = promises.others.iter().cloned().collect();
            if promises.memory.errno != promises.memory.other {
                texts.push(format!("{:?}", promises.memory));
            }
            for (position, it) in [&promises.result].into_iter().chain(&promises.parameters).enumerate() {
                let is_plain = it.captures == it.captures_in_result
                    && [Captures::NONE, Captures::default()].contains(&it.captures);
                let written_back = position.checked_sub(1).filter(|_| it.writable).map_or(0, |at| self.extent(at));
                let is_result_slot = it.passing.contains(&format!("sret({written_back})"));
                let own = [
                    (written_back > 0 && !is_result_slot).then(|| format!("writable {written_back}")),
                    it.noalias.then(|| "noalias".to_string()),
                    (!is_plain).then(|| format!("{:?} {:?}", it.captures, it.captures_in_result)),
                    (!it.initializes.is_empty()).then(|| format!("initializes {:?}", it.initializes)),
                    it.dead_on_return.map(|bytes| format!("dead_on_return {bytes}")),
                ];
                texts.extend(
                    own.into_iter()
                        .flatten()
                        .chain(it.others.iter().cloned())
                        .map(|text| format!("{text} on value {position}")),
                );
            }
            found.extend(texts.into_iter().map(|text| (*is_made, text)));
        }
        found
    }

    /// Whether the call is a function of its arguments and of memory.
    pub fn is_query(&self) -> bool {
        let Locations { arguments, inaccessible, errno, other } = self.memory();
        let is_special = |it: &Promises| it.has("convergent") || it.result.noalias || !it.allocation_kind.is_empty();
        ![arguments, inaccessible, errno, other].iter().any(|allowed| allowed.writes)
            && self.promises(is_special).is_never()
            && (0..self.arguments.len()).all(|position| self.by_value(position).is_none())
    }

    pub fn kind(&self) -> EventKind {
        match &self.call.callee {
            Callee::Intrinsic(name) if name.starts_with("fence") => EventKind::Atomic,
            Callee::Intrinsic(_) => EventKind::Fixed,
            _ if self.promises(|it| it.memory != Locations::default()).is_never() => EventKind::Fixed,
            _ => EventKind::Restricted,
        }
    }

    pub fn passing(&self) -> String {
        let of = |select: &dyn Fn(&'p Promises) -> Option<&'p ValuePromises>| -> BTreeSet<&String> {
            self.certain().filter_map(select).flat_map(|promises| &promises.passing).collect()
        };
        let arguments: Vec<_> =
            (0..self.arguments.len()).map(|position| of(&|it| it.parameters.get(position))).collect();
        let copied = (0..self.arguments.len()).filter(|position| self.by_value(*position).is_some());
        // A code generator may take the call's word or the declaration's.
        let each = |position: usize| -> BTreeSet<_> {
            let all = self.certain().filter_map(|it| it.parameters.get(position));
            all.filter(|it| it.by_value.or(it.alignment).is_some()).map(ValuePromises::copy_alignment).collect()
        };
        let alignments: Vec<_> = copied.map(each).collect();
        format!("{:?} {arguments:?} {alignments:?}", of(&|it| Some(&it.result)))
    }
}

impl<'p> Machine<'p> {
    pub fn site(&mut self, call: &'p Call, mut args: &[Value<'p>]) -> Result<Site<'p>, Refusal> {
        let shapes: Vec<String> = call.arguments.iter().map(Shape::to_string).collect();
        let action = Action { name: format!("{} with ({})", call.signature, shapes.join(", ")), callee: None };
        let promises = vec![(self.pool.truth(true), &call.promises)];
        let mut site = Site {
            call,
            action,
            symbol: None,
            promises,
            arguments: Vec::new(),
            key: self.state.count.resized(KEY_BITS),
        };
        match &call.callee {
            Callee::Pointer(space) => {
                let callee = self.world.pointer(self.defined(&args[0]), *space);
                args = &args[1..];
                self.identify(&mut site, callee)?;
            }
            Callee::Intrinsic(text) => site.action.name = format!("{text} {}", site.action.name),
            Callee::Assembly(text) => {
                site.action.name = format!("{text} {}", site.action.name);
                self.doubt_if(self.pool.truth(true), "what inline assembly does");
            }
        }
        if !site.promises(|it| it.has("returns_twice")).is_never() {
            return Err(self.refusal("a call that returns twice"));
        }
        for (position, shape) in call.arguments.iter().enumerate() {
            let (own, rest) = args.split_at(shape.count() as usize);
            let made = site.promises.iter().filter_map(|(is_made, it)| Some((*is_made, it.parameters.get(position)?)));
            let promised = self.promised(own.to_vec(), shape, &made.collect::<Vec<_>>());
            site.arguments.push(promised);
            args = rest;
        }
        Ok(site)
    }

    /// Adds the promises of each known function that `callee` may point to.
    fn identify(&mut self, site: &mut Site<'p>, callee: Pointer<'p>) -> Result<(), Refusal> {
        site.action.callee = Some(callee);
        let (world, address) = (self.world, self.run.memory.address(callee));
        self.undefined_if(self.run.memory.is_null(callee).only_if(!world.has_valid_null(callee.space)));
        self.doubt_if(callee.is_local(), "a call of an object on the stack or the heap");
        let is_direct = callee.object.known().is_some() && callee.offset.known() == Some(0);
        for (object, symbol) in world.numbered_symbols() {
            let SymbolKind::Function { signature, promises, is_defined } = &symbol.kind else { continue };
            let is_it = if is_direct {
                callee.object.is(object)
            } else {
                address.equals(self.run.memory.base(object, callee.space))
            };
            if is_it.is_always() {
                site.symbol = Some(symbol);
            }
            if *signature != site.call.signature {
                // What such a call does depends on the target.
                self.doubt_if(is_it, "a call whose type is not that of its callee");
                self.breach_if(
                    is_it.only_if(is_direct),
                    &format!("a call of `@{}` at another type", symbol.name),
                    true,
                );
            } else if !is_it.is_never() {
                site.promises.push((is_it, promises));
                self.doubt_if(
                    is_it.only_if(*is_defined),
                    &format!("what `@{}` does, whose body is not looked at", symbol.name),
                );
            }
        }
        Ok(())
    }

    pub fn given(&self, site: &Site<'p>) -> Vec<Given<'p>> {
        let mut given = Vec::new();
        for (position, (values, shape)) in site.arguments.iter().zip(&site.call.arguments).enumerate() {
            for (value, shape) in values.iter().zip(scalars(shape)).filter(|_| site.by_value(position).is_none()) {
                if let Shape::Pointer { space, .. } = shape {
                    given.push(Given {
                        position,
                        pointer: self.world.pointer(value.bits, space),
                        poison: value.poison,
                    });
                }
            }
        }
        given
    }
}
