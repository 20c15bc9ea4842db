//! Calls of unknown functions.
//!
//! All that a callee does is an unknown function of a key, which both sides share. The key of a call that may write is
//! its place among the events; the claim then demands that the two calls there are alike. That of any other call is a
//! hash of its callee, its arguments and what it may read.

use super::expr::Expr;
use super::machine::{Machine, Refusal};
use super::memory::{KEY_BITS, Reach, Storage};
use super::run::{Choice, Event, Query};
use super::sites::{Given, Site};
use super::value::{Byte, OBJECT_BITS, ORIGIN_BITS, Pointer, Value};
use truelow_core::ir::Shape;
use truelow_core::step::{Call, scalars};

/// The most bytes that one argument may pass `byval`.
const MAX_BY_VALUE: u64 = 4096;

impl<'p> Machine<'p> {
    pub fn record(&mut self, event: Event<'p>) {
        self.run.events.push(event);
        self.state.count = self.state.count + self.state.count.like(1);
    }

    pub fn call(&mut self, call: &'p Call, args: &[Value<'p>]) -> Result<Vec<Value<'p>>, Refusal> {
        let mut site = self.site(call, args)?;
        let results = match self.library_call(&site)? {
            Some(results) => results,
            None => self.unknown_call(&mut site)?,
        };
        let made: Vec<_> = site.promises.iter().map(|(is_made, promises)| (*is_made, &promises.result)).collect();
        Ok(self.promised(results, &call.result, &made))
    }

    fn unknown_call(&mut self, site: &mut Site<'p>) -> Result<Vec<Value<'p>>, Refusal> {
        self.assume("what a callee returns or stores is not `undef`");
        let excuses = self.run.undefined.len();
        let (given, happens, memory) = (self.given(site), self.state.reached, self.state.memory);
        let (mut arguments, mut bytes) = (Vec::new(), Vec::new());
        for (position, (values, shape)) in site.arguments.iter().zip(&site.call.arguments).enumerate() {
            match site.by_value(position) {
                Some(size) => bytes.extend(self.copied_argument(&values[0], shape, size)?),
                None => {
                    arguments.extend(values.iter().zip(scalars(shape)).map(|(value, shape)| self.sample(value, &shape)))
                }
            }
        }
        let objects = given.iter().map(|it| it.pointer.object).chain(bytes.iter().map(|byte| byte.object()));
        let objects: Vec<Expr<'p>> = objects.collect();
        objects.iter().for_each(|object| self.show(*object));
        bytes.iter().for_each(|byte| self.escape(byte.object(), self.pool.truth(true)));
        self.spread_escapes(&objects);
        self.check_lent(&given.iter().map(|it| it.pointer).collect::<Vec<_>>());
        let digest = site.is_query().then(|| self.key_query(site, &given));
        for (is_made, text) in site.unmodelled() {
            self.deed(site, &format!("breaks `{text}`"), is_made);
            self.doubt_if(is_made, "an attribute of a call whose meaning is not modelled");
        }
        let [reads, writes] = [false, true].map(|writes| self.reach(site, &given, writes));
        let knows = self.capture_arguments(site, &given);
        let (hangs, unwinds) = self.endings(site);
        let outlasting = self.escaped_where(|storage| unwinds.only_if(storage == Storage::Heap));
        let (action, origin) = (site.action.clone(), self.origin);
        if let Some(digest) = digest {
            let is_speculatable = site.promises(|it| it.has("speculatable"));
            let is_undefined = self.pool.unknown("the callee is undefined in call", 1, &[site.key]);
            self.undefined_if(is_undefined & !is_speculatable);
            let is_vague = |it: &Given<'p>| {
                it.pointer.is_local()
                    | self.world.is_wild(it.pointer)
                    | self.world.is_symbol(it.pointer.object, |it| it.may_merge)
            };
            let has_vague_pointer = self.pool.any(given.iter().map(is_vague));
            let reads = reads.has_any(self.pool);
            self.run.queries.push(Query {
                happens,
                action,
                key: site.key,
                passing: site.passing(),
                digest,
                reads,
                has_vague_pointer,
                hangs,
                unwinds,
                outlasting,
                memory,
                origin,
            });
        } else {
            let reads = Reach { outside: reads.outside | unwinds, objects: [reads.objects, outlasting].concat() };
            let may_not_return = !site.promises(|it| it.has("willreturn")).is_always();
            let (index, passing, kind) = (self.state.count, site.passing(), site.kind());
            self.record(Event {
                happens,
                index,
                excuses,
                action,
                passing,
                arguments,
                bytes,
                memory,
                reads,
                writes: writes.clone(),
                kind,
                volatile: None,
                may_not_return,
                origin,
            });
            self.change_memory(site, writes, knows.clone());
        }
        self.state.reached &= !hangs & !unwinds & !site.promises(|it| it.has("noreturn"));
        Ok(self.results(site, &knows))
    }

    fn copied_argument(&mut self, value: &Value<'p>, shape: &Shape, size: u64) -> Result<Vec<Byte<'p>>, Refusal> {
        let (Shape::Pointer { space, .. }, ..=MAX_BY_VALUE) = (shape, size) else {
            return Err(self.refusal(format!("a `byval` argument of type `{shape}` and {size} bytes")));
        };
        let start = self.touch(self.world.pointer(value.bits, *space), self.world.offset(size), false, &[]);
        Ok(self.read(start, size))
    }

    /// Gives the call the key of its callee, its arguments and what it may read. Gives the digest of the last.
    fn key_query(&mut self, site: &mut Site<'p>, given: &[Given<'p>]) -> Expr<'p> {
        self.assume("a call that writes no memory gives the same for the same arguments and memory");
        let allowed = site.memory();
        let reads_other = allowed.other.reads || allowed.errno.reads;
        let mut visible =
            if reads_other { self.escaped() } else { Reach { outside: self.pool.truth(false), objects: Vec::new() } };
        for it in given.iter().filter(|_| allowed.arguments.reads) {
            visible.objects.push((!self.world.is_constant(it.pointer.object), it.pointer.object));
            let is_wild = self.world.is_wild(it.pointer);
            visible.outside |= is_wild;
            visible.objects.extend(self.escaped_where(|_| is_wild));
        }
        // Any event may change inaccessible memory.
        let events = self.state.count.only_if(allowed.inaccessible.reads);
        let digest = events.above(self.run.memory.digest(self.state.memory, &visible));
        let mut inputs: Vec<Expr<'p>> =
            site.action.callee.iter().map(|callee| self.run.memory.address(*callee)).collect();
        for (value, shape) in site.arguments.iter().flatten().zip(site.call.arguments.iter().flat_map(scalars)) {
            let varies = !self.variation(value).is_zero();
            self.breach_if(varies, "`undef` as an argument of a call that writes no memory", false);
            let bits = value.bits.slice(0, value.bits.width() - if shape.has_pointer() { ORIGIN_BITS } else { 0 });
            let poison = self.passed_poison(value);
            inputs.extend([poison, poison.choose(bits.like(0), bits)]);
        }
        inputs.push(digest);
        let name = format!("the call of {}, passing {}, with", site.action.name, site.passing());
        let hash = self.pool.unknown(&name, KEY_BITS - 1, &inputs);
        site.key = self.pool.truth(true).above(hash);
        digest
    }

    /// A source may pass a value in the place of poison, since that refines it.
    fn passed_poison(&mut self, value: &Value<'p>) -> Expr<'p> {
        const KIND: &str = "poison that is passed";
        if !self.plan.is_source {
            self.run.choices.push(Choice {
                variable: value.poison.term,
                kind: KIND.to_string(),
                operands: vec![value.bits.term],
            });
            return value.poison;
        }
        self.doubt_if(value.poison, "poison as an argument of a call that writes no memory");
        value.poison & self.choice(1, KIND, &[value.bits])
    }

    fn results(&mut self, site: &Site<'p>, knows: &Reach<'p>) -> Vec<Value<'p>> {
        let mut results = Vec::new();
        for (lane, shape) in scalars(&site.call.result).iter().enumerate() {
            let part = |what: &str, width| {
                self.pool.unknown(&format!("{what} of {shape} result {lane} of call"), width, &[site.key])
            };
            let poison = part("the poison", 1);
            let Shape::Pointer { space, .. } = *shape else {
                results.push(Value::new(part("the bits", shape.lane_type().map_or(1, |ty| ty.width())), poison));
                continue;
            };
            let origin = part("the origin", ORIGIN_BITS).only_if(self.world.origins.contains(&true));
            let offset = part("the offset", self.world.bits_of(space)).signed(self.world.width);
            let pointer = Pointer { origin, object: knows.admitted(part("the object", OBJECT_BITS)), offset, space };
            self.doubt_if(!origin.is_zero(), "which parameter a callee's result is based on");
            self.run.received.push((self.state.reached & !poison, pointer));
            results.push(Value::new(self.world.packed(pointer), poison));
        }
        for (position, values) in site.arguments.iter().enumerate() {
            let is_returned = site.promises_of(position, |it| it.returned);
            if is_returned.is_never() {
                continue;
            }
            self.deed(site, &format!("does not return argument {}", position + 1), is_returned);
            let is_own = site.call.promises.parameters[position].returned;
            self.doubt_if(self.pool.truth(is_own), "`returned` on a call");
            if site.call.arguments[position] == site.call.result {
                results = values
                    .iter()
                    .zip(&results)
                    .map(|(given, other)| Value::choose(is_returned, given, other))
                    .collect();
            } else {
                self.doubt_if(is_returned, "`returned` at another type");
            }
        }
        results
    }
}
