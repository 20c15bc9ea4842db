//! The operations that libm and libgcc do where no rule can, and their calls. Those touch no memory that the program sees.

use super::bytes::ByteSource;
use super::calls::operand_class;
use super::frame::Needs;
use super::mover::Mover;
use super::templates::template;
use super::value::Value;
use crate::error::CompileError;
use crate::machine::x86::{Action, CallSite, Template, X86Opcode};
use crate::machine::{Operand, Origin};
use std::rc::Rc;
use truelow_core::function::Parameter;
use truelow_core::ir::Shape;
use truelow_core::operation::Operation;
use truelow_core::types::{FloatFormat, Type};
use truelow_semantics::x86::Class;
use truelow_semantics::x86::convention::{Vectors, signature_layout};

/// libgcc's name for a type.
fn mode(ty: Type) -> Option<&'static str> {
    Some(match ty {
        Type::Float(FloatFormat::Half) => "hf",
        Type::Float(FloatFormat::BFloat) => "bf",
        Type::F32 => "sf",
        Type::F64 => "df",
        Type::Int(128) => "ti",
        _ => return None,
    })
}

/// The function that does `op`.
pub fn symbol(op: &Operation) -> Option<String> {
    let (from, to) = (mode(op.parameters.first()?.ty)?, mode(op.result())?);
    let mathematical = |name: &str| match to {
        "sf" => Some(format!("{name}f")),
        "df" => Some(name.to_string()),
        _ => None,
    };
    match (&op.name[..], from, to) {
        ("frem", ..) => mathematical("fmod"),
        ("fma", ..) => mathematical("fma"),
        ("fldexp", ..) if op.parameters[1].ty == Type::I32 => mathematical("ldexp"),
        ("ffloor" | "fceil" | "ftrunc" | "frint" | "fnearbyint" | "fround" | "froundeven", ..) => {
            mathematical(&op.name[1..])
        }
        ("udiv", ..) => Some("__udivti3".to_string()),
        ("sdiv", ..) => Some("__divti3".to_string()),
        ("urem", ..) => Some("__umodti3".to_string()),
        ("srem", ..) => Some("__modti3".to_string()),
        ("fpext", "hf", _) => Some(format!("__extend{from}{to}2")),
        ("fptrunc", ..) => Some(format!("__trunc{from}{to}2")),
        ("sitofp", _, "hf" | "sf" | "df") => Some(format!("__floatti{to}")),
        ("uitofp", _, "hf" | "sf" | "df") => Some(format!("__floatunti{to}")),
        ("fptosi", "sf" | "df", _) => Some(format!("__fix{from}ti")),
        ("fptoui", "sf" | "df", _) => Some(format!("__fixuns{from}ti")),
        _ => None,
    }
}

/// Calls the function for each lane of `args` that is needed.
pub fn call(
    op: &Operation,
    args: &[&Value],
    vectors: Vectors,
    mover: &mut Mover<'_>,
    needs: &mut Needs,
) -> Result<Value, CompileError> {
    let plain = |ty: Type| Parameter::plain(Shape::Scalar(ty));
    let parameters: Vec<Parameter> = op.parameters.iter().map(|parameter| plain(parameter.ty)).collect();
    let layout = signature_layout(&parameters, &plain(op.result()), vectors).map_err(CompileError::unsupported)?;
    let site = CallSite { callee: symbol(op).map(|name| needs.library(&name)), ..CallSite::default() };
    let [sources, results] = [&layout.arguments, &layout.results]
        .map(|passing| passing.carriers.iter().filter_map(operand_class).collect::<Vec<_>>());
    let template = Rc::new(Template { action: Action::Call(site), ..template("", &sources, &results) });
    needs.note(&template);
    let (mut units, size) = (Vec::new(), op.result().width() as usize / 8);
    for lane in 0..args.iter().map(|arg| arg.count()).max().unwrap_or(1) {
        if args.iter().any(|arg| arg.lane(lane).iter().all(|unit| *unit == ByteSource::Open)) {
            units.resize(units.len() + size, ByteSource::Open);
            continue;
        }
        let mut operands = Vec::new();
        for (bytes, source) in args.iter().flat_map(|arg| arg.lane(lane).chunks(8)).zip(&sources) {
            operands.push(mover.register(source.class, bytes)?.map_or(Operand::Undefined, Operand::of));
        }
        let code = &mut mover.code;
        let registers: Vec<_> = results
            .iter()
            .map(|it| code.register(it.class, if it.class == Class::Vector { 16 } else { 8 }, 64))
            .collect();
        let defined: Vec<Operand> = registers.iter().copied().map(Operand::of).collect();
        code.builder.push(X86Opcode::Template(template.clone()), &defined, &operands, Origin::Control);
        code.builder.group += 1;
        units.extend((0..size).map(|byte| ByteSource::At(registers[byte / 8], 8 * (byte % 8) as u16)));
    }
    Ok(Value::new(op.result(), units[..].into()))
}
