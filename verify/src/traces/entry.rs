//! The arguments of a pair, and what a run does on entry and on return.

use super::expr::Expr;
use super::machine::{Machine, Plan, Refusal};
use super::memory::{Reach, Storage};
use super::run::{Exit, Run};
use super::value::{ANY_ORIGIN, Byte, FIRST_LOCAL, OBJECT_BITS, Pointer, Value};
use super::world::{World, steps};
use truelow_core::function::Function;
use truelow_core::ir::Shape;
use truelow_core::step::{Contents, SymbolKind, scalars};

/// One parameter as both sides get it.
pub struct Argument<'p> {
    pub values: Vec<Value<'p>>,
    /// Where a `byval` copy lies.
    place: Option<Expr<'p>>,
}

/// The number of the copy behind a `byval` parameter. Those of twins come after all these.
pub fn copy_number(position: usize) -> u128 {
    FIRST_LOCAL + position as u128
}

pub fn arguments<'p>(world: &'p World<'p>, source: &Function) -> Result<Vec<Argument<'p>>, Refusal> {
    if source.parameters.len() as u128 >= ANY_ORIGIN {
        return Err((format!("a function of {ANY_ORIGIN} parameters or more"), source.origins[0].line));
    }
    let (pool, mut arguments) = (&world.pool, Vec::new());
    for (position, (parameter, promises)) in
        source.parameters.iter().zip(&steps(source).promises.parameters).enumerate()
    {
        let is_copy = promises.by_value.is_some();
        let scalar = |shape: Shape| {
            let poison = if world.takes_poison && !is_copy { pool.fresh(1) } else { pool.truth(false) };
            let Shape::Pointer { space, .. } = shape else {
                return Value::new(pool.fresh(shape.lane_type().map_or(1, |ty| ty.width())), poison);
            };
            let mut pointer = world.start_of(world.object(copy_number(position)), space);
            if !is_copy {
                pointer.object = pool.fresh(OBJECT_BITS - 1).resized(OBJECT_BITS);
                pointer.offset = pool.fresh(world.bits_of(space));
            }
            pointer.origin = pointer.origin.like(position as u128 + 1).only_if(world.origins[position]);
            Value::new(world.packed(pointer), poison)
        };
        let values = scalars(&parameter.shape).into_iter().map(scalar).collect();
        arguments.push(Argument { values, place: is_copy.then(|| pool.fresh(world.width)) });
    }
    Ok(arguments)
}

/// Gives the world the bytes of its constants.
pub fn read_constants<'p>(world: &'p World<'p>) -> Result<(), Refusal> {
    let mut constants = Vec::new();
    for symbol in &world.symbols {
        let bytes = match &symbol.kind {
            SymbolKind::Variable { contents: Contents::Zero, .. } => {
                Some(vec![Byte::plain(world.pool.number(8, 0), world.pool.truth(false))])
            }
            SymbolKind::Variable { contents: Contents::Value(function, cells), size, .. } => {
                let mut machine = Machine::new(world, function, Plan::default());
                let values = machine.run_body()?.unwrap_or_default();
                let bytes = machine.bytes_of(&values, cells, *size);
                if !machine.run.breaches.is_empty() {
                    return Err(machine.refusal("a constant that is computed from `undef`"));
                }
                Some(bytes)
            }
            _ => None,
        };
        constants.push(bytes.map(|bytes| bytes.iter().map(|byte| byte.parts().map(|part| part.term)).collect()));
    }
    world.constants.get_or_init(|| constants);
    Ok(())
}

pub fn run<'p>(
    world: &'p World<'p>,
    function: &'p Function,
    arguments: &[Argument<'p>],
    plan: Plan,
) -> Result<Run<'p>, Refusal> {
    let mut machine = Machine::new(world, function, plan);
    machine.enter(arguments)?;
    if let Some(results) = machine.run_body()? {
        machine.leave(results);
    }
    machine.check_aliasing();
    Ok(machine.run)
}

impl<'p> Machine<'p> {
    fn enter(&mut self, arguments: &[Argument<'p>]) -> Result<(), Refusal> {
        let (function, yes) = (self.run.function, self.pool.truth(true));
        for (position, argument) in arguments.iter().enumerate() {
            let (shape, promises) = (&function.parameters[position].shape, &self.steps.promises.parameters[position]);
            if let (Some(size), Some(place)) = (promises.by_value, argument.place) {
                let (object, alignment) = (self.world.object(copy_number(position)), promises.alignment.unwrap_or(1));
                self.add_local(object, Storage::Argument, self.world.offset(size), alignment, Some(place))?;
                self.give_life(self.run.memory.locals.len() - 1, yes, None);
                self.doubt_if(
                    self.pool.truth(promises.alignment.is_none()) & !place.slice(0, 4).is_zero(),
                    "the alignment of a `byval` copy",
                );
            }
            let values = self.promised(argument.values.clone(), shape, &[(yes, promises)]);
            for (value, scalar) in values.iter().zip(scalars(shape)) {
                if let Shape::Pointer { space, .. } = scalar {
                    let pointer = self.world.pointer(value.bits, space);
                    self.run.received.push((!value.poison, pointer));
                    self.run.pointers.push((position, pointer));
                }
            }
            self.arguments.extend(values);
        }
        Ok(())
    }

    fn leave(&mut self, results: Vec<Value<'p>>) {
        let (function, promises) = (self.run.function, &self.steps.promises);
        let shape = &function.result.shape;
        self.undefined_if(self.pool.truth(promises.has("noreturn")));
        self.check_returned(&results);
        self.check_all_initialised();
        let pointers: Vec<(Pointer<'p>, Expr<'p>)> = (results.iter().zip(scalars(shape)))
            .filter_map(|(value, shape)| match shape {
                Shape::Pointer { space, .. } => Some((self.world.pointer(value.bits, space), !value.poison)),
                _ => None,
            })
            .collect();
        for (pointer, is_defined) in pointers {
            self.capture(pointer, is_defined, true, true);
            self.show(pointer.object);
            self.escape(pointer.object, is_defined);
            let is_released = pointer.is_local() & !self.run.memory.is_in(pointer.object, Storage::Heap);
            self.undefined_if(
                is_released.only_if(promises.result.dereferenceable.max(promises.result.dereferenceable_or_null) > 0),
            );
        }
        let results = self.promised(results, shape, &[(self.pool.truth(true), &promises.result)]);
        let results = results.iter().zip(scalars(shape)).map(|(value, shape)| self.sample(value, &shape)).collect();
        if self.run.memory.locals.iter().any(|local| local.storage == Storage::Heap) {
            self.spread_escapes(&[]);
        }
        for holding in self.holdings.clone().into_iter().filter(|holding| !holding.place.is_local().is_always()) {
            self.show(holding.held);
            self.run.publishes |= holding.happens;
        }
        let objects = self.escaped_where(|storage| self.pool.truth(storage == Storage::Heap));
        let visible = Reach { outside: self.pool.truth(true), objects };
        self.run.exit = Exit { happens: self.state.reached, results, memory: self.state.memory, visible };
    }

    fn check_returned(&mut self, results: &[Value<'p>]) {
        let (function, mut start) = (self.run.function, 0);
        for (parameter, promises) in function.parameters.iter().zip(&self.steps.promises.parameters) {
            let count = parameter.shape.count() as usize;
            if promises.returned {
                let differs = |(given, result): (&Value<'p>, &Value<'p>)| {
                    result.poison ^ given.poison | !given.poison & !result.bits.equals(given.bits)
                };
                let is_other = match parameter.shape == function.result.shape {
                    true => self.pool.any(self.arguments[start..].iter().zip(results).map(differs)),
                    false => self.pool.truth(true),
                };
                self.breach_if(is_other, &format!("a result other than {}, which is `returned`", parameter.name), true);
            }
            start += count;
        }
    }
}
