//! Random signatures for x86, each with a callee and a caller that copy every scalar through a buffer.
//!
//! The caller loads the arguments from the buffer's first half, and the callee stores them in the second. The result
//! goes the same way from the callee to the caller. So the second half ends as a copy of the first.

use fastrand::Rng;
use std::fmt::Write;
use truelow_core::bits::Bits;
use truelow_core::ir::Shape;
use truelow_core::types::{FloatFormat, Type};

/// The bytes of each half of the buffer.
pub const HALF: usize = 1 << 13;
const POINTER: Shape = Shape::Pointer { space: 0, width: 64 };
const FLOATS: [FloatFormat; 4] = [FloatFormat::Half, FloatFormat::BFloat, FloatFormat::Single, FloatFormat::Double];
const TUNINGS: &str = "generic x86-64 x86-64-v3 x86-64-v4 alderlake knl novalake znver4 znver5 cannonlake cascadelake \
    cooperlake diamondrapids emeraldrapids graniterapids graniterapids-d icelake-client icelake-server rocketlake \
    sapphirerapids skx skylake-avx512 tigerlake skylake_avx512 icelake_client icelake_server graniterapids_d";

/// A parameter or the result.
pub struct Passed {
    pub shape: Shape,
    attribute: &'static str,
    leaves: Vec<Leaf>,
}

/// A scalar or a vector, and its place in the buffer.
struct Leaf {
    shape: Shape,
    /// The indices that lead to it in an aggregate, each after a comma.
    path: String,
    /// A narrow integer is stored extended, so that whoever receives it relies on its attribute.
    stored: Shape,
    is_signed: bool,
    offset: usize,
}

/// One scalar's place in the buffer.
pub struct Cell {
    pub ty: Type,
    pub offset: usize,
    pub bytes: usize,
    is_signed: bool,
}

pub struct Signature {
    pub parameters: Vec<Passed>,
    pub result: Passed,
    /// The parameter that points to the buffer.
    pub buffer: usize,
    attributes: String,
}

fn pick<T: Clone>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())].clone()
}

fn scalar(random: &mut Rng) -> Shape {
    match random.u8(..40) {
        0..16 => Shape::Scalar(Type::Int(pick(random, &[1, 8, 16, 32, 64]))),
        16 => Shape::Scalar(Type::Int(random.u32(2..64))),
        17..21 => Shape::Scalar(Type::Int(128)),
        21 if random.u8(..8) == 0 => Shape::Scalar(Type::Int(random.u32(65..200))),
        21..25 => POINTER,
        _ => Shape::Scalar(Type::Float(pick(random, &FLOATS))),
    }
}

fn vector(random: &mut Rng) -> Shape {
    let element = match random.u8(..100) {
        0 => Shape::Scalar(Type::Int(pick(random, &[2, 4, 7, 24, 48, 128]))),
        1..6 => POINTER,
        6..60 => Shape::Scalar(Type::Int(pick(random, &[1, 8, 16, 32, 64]))),
        _ => Shape::Scalar(Type::Float(pick(random, &FLOATS))),
    };
    let length: u64 = match random.u8(..20) {
        0..2 => 1,
        2..12 => 2 << random.u32(..4),
        12..14 => 32 << random.u32(..2),
        14..19 => random.u64(3..16),
        _ => random.u64(17..70),
    };
    let most = 2048 / u64::from(element.elements()[0].width());
    Shape::Vector(length.min(most), element.into())
}

fn shape(random: &mut Rng, depth: u32, aggregates: u8) -> Shape {
    if depth < 3 && random.u8(..100) < aggregates {
        if random.u8(..3) == 0 {
            return Shape::Array(random.u64(..5), shape(random, depth + 1, 15).into());
        }
        let fields = (0..random.usize(..6)).map(|_| shape(random, depth + 1, 15)).collect();
        return Shape::Struct { fields, packed: random.u8(..6) == 0 };
    }
    if random.u8(..5) < 2 { vector(random) } else { scalar(random) }
}

fn attributes(random: &mut Rng) -> String {
    let mut text = String::new();
    if random.bool() {
        write!(text, r#" "min-legal-vector-width"="{}""#, pick(random, &[0, 0, 128, 256, 257, 512])).unwrap();
    }
    if random.u8(..4) == 0 {
        write!(text, r#" "prefer-vector-width"="{}""#, pick(random, &[0, 128, 256, 511, 512])).unwrap();
    }
    if random.u8(..4) == 0 {
        let processors: Vec<&str> = TUNINGS.split_whitespace().collect();
        write!(text, r#" "tune-cpu"="{}""#, pick(random, &processors)).unwrap();
    }
    // Only what takes features away, since the processor may have no more than the chip.
    if random.u8(..10) == 0 {
        write!(text, r#" "target-cpu"="{}""#, pick(random, &["x86-64", "x86-64-v2"])).unwrap();
    }
    if random.u8(..8) == 0 {
        let features = ["-avx", "-avx2", "-avx512f", "-avx512vl", "-avx512bw", "-prefer-256-bit", "+prefer-128-bit"];
        write!(text, r#" "target-features"="{}""#, pick(random, &features)).unwrap();
    }
    text
}

impl Cell {
    /// A value that survives any move: a float is a normal number.
    pub fn draw(&self, random: &mut Rng) -> Bits {
        let mut bytes = [0; 32];
        random.fill(&mut bytes);
        let (bits, width) = (Bits::from_bytes(self.ty.width(), &bytes), self.ty.width());
        if !matches!(self.ty, Type::Float(_)) {
            return bits;
        }
        bits.or(&Bits::new(width, 1 << (width - 2))).and(&Bits::new(width, !(1 << (width - 3))))
    }

    /// The bytes that the buffer has for `value`.
    pub fn image(&self, value: &Bits) -> Vec<u8> {
        let width = 8 * self.bytes as u32;
        if self.is_signed { value.sign_extend(width) } else { value.zero_extend(width) }.bytes()
    }
}

impl Passed {
    fn new(shape: Shape, random: &mut Rng, end: &mut usize) -> Self {
        let is_integer = matches!(shape, Shape::Scalar(Type::Int(_)));
        let attribute = if is_integer { pick(random, &["", "zeroext", "signext"]) } else { "" };
        let mut passed = Self { shape: shape.clone(), attribute, leaves: Vec::new() };
        passed.add_leaves(&shape, String::new(), end);
        passed
    }

    fn add_leaves(&mut self, shape: &Shape, path: String, end: &mut usize) {
        let members: Vec<&Shape> = match shape {
            Shape::Void => Vec::new(),
            Shape::Array(length, element) => vec![element; *length as usize],
            Shape::Struct { fields, .. } => fields.iter().collect(),
            _ => {
                let least = if shape.lane() == shape { 64 } else { 8 };
                let stored = match shape.lane() {
                    Shape::Scalar(Type::Int(width)) => shape.with_lane(Type::Int(width.next_power_of_two().max(least))),
                    // `validate` takes no pointers in memory.
                    Shape::Pointer { .. } => shape.with_lane(Type::I64),
                    _ => shape.clone(),
                };
                let (offset, is_signed) = (*end, self.attribute == "signext");
                *end += stored.elements().iter().map(|ty| ty.width() as usize / 8).sum::<usize>();
                return self.leaves.push(Leaf { shape: shape.clone(), path, stored, is_signed, offset });
            }
        };
        for (index, member) in members.into_iter().enumerate() {
            self.add_leaves(member, format!("{path}, {index}"), end);
        }
    }

    pub fn cells(&self) -> Vec<Cell> {
        let mut cells = Vec::new();
        for leaf in &self.leaves {
            let bytes = leaf.stored.elements()[0].width() as usize / 8;
            for (lane, ty) in leaf.shape.elements().into_iter().enumerate() {
                cells.push(Cell { ty, offset: leaf.offset + lane * bytes, bytes, is_signed: leaf.is_signed });
            }
        }
        cells
    }

    /// Writes the instructions that load the value, and gives its name.
    fn load(&self, text: &mut String, buffer: &str) -> String {
        let mut whole = "zeroinitializer".to_string();
        for Leaf { shape, path, stored, offset, .. } in &self.leaves {
            writeln!(text, "%from{offset} = getelementptr i8, ptr {buffer}, i64 {offset}").unwrap();
            writeln!(text, "%loaded{offset} = load {stored}, ptr %from{offset}, align 1").unwrap();
            let mut value = format!("%loaded{offset}");
            if stored != shape {
                let narrow = if shape.has_pointer() { "inttoptr" } else { "trunc" };
                writeln!(text, "%narrow{offset} = {narrow} {stored} {value} to {shape}").unwrap();
                value = format!("%narrow{offset}");
            }
            if !path.is_empty() {
                writeln!(text, "%with{offset} = insertvalue {} {whole}, {shape} {value}{path}", self.shape).unwrap();
                value = format!("%with{offset}");
            }
            whole = value;
        }
        whole
    }

    fn store(&self, text: &mut String, whole: &str, buffer: &str) {
        for Leaf { shape, path, stored, is_signed, offset } in &self.leaves {
            let mut value = whole.to_string();
            if !path.is_empty() {
                writeln!(text, "%part{offset} = extractvalue {} {whole}{path}", self.shape).unwrap();
                value = format!("%part{offset}");
            }
            if stored != shape {
                let extend = match is_signed {
                    _ if shape.has_pointer() => "ptrtoint",
                    true => "sext",
                    false => "zext",
                };
                writeln!(text, "%wide{offset} = {extend} {shape} {value} to {stored}").unwrap();
                value = format!("%wide{offset}");
            }
            writeln!(text, "%to{offset} = getelementptr i8, ptr {buffer}, i64 {}", HALF + offset).unwrap();
            writeln!(text, "store {stored} {value}, ptr %to{offset}, align 1").unwrap();
        }
    }
}

impl Signature {
    pub fn random(seed: u64) -> Self {
        let random = &mut Rng::with_seed(seed);
        loop {
            let (signature, bytes) = Self::of_any_size(random);
            if bytes <= HALF / 4 {
                return signature;
            }
        }
    }

    fn of_any_size(random: &mut Rng) -> (Self, usize) {
        // Arguments of one class first, so that the rest meet the last registers and the stack.
        let filler = pick(random, &[Shape::Scalar(Type::I64), Shape::Scalar(Type::Float(FloatFormat::Double))]);
        let mut shapes = vec![filler; pick(random, &[0, 0, 3, 4, 5, 7, 8])];
        shapes.extend((0..random.usize(..10)).map(|_| shape(random, 0, 15)));
        let result = match random.u8(..10) {
            0 => Shape::Void,
            1 | 2 => {
                let float = |random: &mut Rng| Shape::Scalar(Type::Float(pick(random, &FLOATS)));
                let field = |random: &mut Rng| if random.u8(..4) == 0 { vector(random) } else { float(random) };
                Shape::Struct { fields: (0..random.usize(2..6)).map(|_| field(random)).collect(), packed: false }
            }
            _ => shape(random, 0, 40),
        };
        let mut end = 0;
        let mut parameters: Vec<Passed> = shapes.into_iter().map(|it| Passed::new(it, random, &mut end)).collect();
        let buffer = random.usize(..=parameters.len());
        let attribute = if result == Shape::Void && buffer < 2 { "sret(i8)" } else { "" };
        parameters.insert(buffer, Passed { shape: POINTER, attribute, leaves: Vec::new() });
        let result = Passed::new(result, random, &mut end);
        (Self { parameters, result, buffer, attributes: attributes(random) }, end)
    }

    pub fn has_odd_integer(&self) -> bool {
        let mut types = self.parameters.iter().chain([&self.result]).flat_map(|it| it.shape.elements());
        types.any(|ty| !matches!(ty.width(), 1 | 8 | 16 | 32 | 64 | 128))
    }

    /// `result @name(parameters)`, with what `value` gives after each parameter's type.
    fn head(&self, name: &str, mut value: impl FnMut(usize, &Passed) -> String) -> String {
        let parameter = |(index, it): (usize, &Passed)| format!("{} {} {}", it.shape, it.attribute, value(index, it));
        let parameters: Vec<String> = self.parameters.iter().enumerate().map(parameter).collect();
        format!("{} {} @{name}({})", self.result.attribute, self.result.shape, parameters.join(", "))
    }

    pub fn declaration(&self, name: &str) -> String {
        format!("declare {}{}\n", self.head(name, |_, _| String::new()), self.attributes)
    }

    pub fn callee(&self, name: &str) -> String {
        let mut text = format!("define {}{} {{\n", self.head(name, |index, _| format!("%a{index}")), self.attributes);
        let buffer = format!("%a{}", self.buffer);
        for (index, parameter) in self.parameters.iter().enumerate() {
            parameter.store(&mut text, &format!("%a{index}"), &buffer);
        }
        if self.result.shape == Shape::Void {
            return text + "ret void\n}\n";
        }
        let result = self.result.load(&mut text, &buffer);
        format!("{text}ret {} {result}\n}}\n", self.result.shape)
    }

    /// A function `name(buffer)` that calls `callee`.
    pub fn caller(&self, name: &str, callee: &str) -> String {
        let mut text = format!("define void @{name}(ptr %buffer){} {{\n", self.attributes);
        let call = self.head(callee, |index, parameter| {
            if index == self.buffer { "%buffer".to_string() } else { parameter.load(&mut text, "%buffer") }
        });
        let named = if self.result.shape == Shape::Void { "" } else { "%result = " };
        writeln!(text, "{named}call {call}").unwrap();
        self.result.store(&mut text, "%result", "%buffer");
        text + "ret void\n}\n" + &self.declaration(callee)
    }
}
