//! The functions of the C library that have a meaning here, and the allocators that `allockind` describes.
//!
//! LLVM knows more of them. A call of one of those is unknown here, and no counterexample may rest on it.

use super::expr::Expr;
use super::machine::{Machine, Refusal};
use super::memory::{Change, Reach, Storage};
use super::sites::Site;
use super::value::{Byte, NO_OBJECT, Pointer, Value};
use truelow_core::ir::Shape;
use truelow_core::promise::{Locations, Permission, Promises, ValuePromises};
use truelow_core::step::SymbolKind;
use truelow_core::types::Type;

/// The starts of the names that LLVM may know, without their leading underscores.
#[rustfmt::skip]
const KNOWN_STARTS: &[&str] = &[
    "mem", "str", "stp", "wcs", "wmem", "Zn", "Zd", "ZSt", "?", "cxa_", "atomic_", "kmpc_", "rust_", "nvvm_", "small_",
    "sincospi", "sinpi", "cospi", "isoc99_", "IO_", "vec_", "size_returning_new", "under_",
];

/// The others, also with a suffix such as `f`, `l`, `64`, `_unlocked` or `_chk`.
#[rustfmt::skip]
const KNOWN: &[&str] = &[
    "abort", "abs", "access", "acos", "acosh", "aligned_alloc", "asin", "asinh", "atan", "atan2", "atanh", "atexit", "atof",
    "atoi", "atol", "bcmp", "bcopy", "bzero", "cabs", "calloc", "cbrt", "ceil", "chmod", "chown", "clearerr", "closedir",
    "copysign", "cos", "cosh", "ctermid", "erf", "execl", "execle", "execlp", "execv", "execvP", "execve", "execvp",
    "execvpe", "exit", "Exit", "exp", "exp10", "exp2", "expm1", "fabs", "fclose", "fdim", "fdopen", "feof", "ferror", "fflush",
    "ffs", "fgetc", "fgetpos", "fgets", "fileno", "fiprintf", "flockfile", "floor", "fls", "fmax", "fmaximum_num", "fmin",
    "fminimum_num", "fmod", "fopen", "fork", "fprintf", "fputc", "fputs", "fread", "free", "frexp", "fscanf", "fseek", "fseeko",
    "fsetpos", "fstat", "fstatvfs", "ftell", "ftello", "ftrylockfile", "funlockfile", "fwrite", "getc", "getchar", "getenv",
    "getitimer", "getlogin_r", "getpwnam", "gets", "gettimeofday", "htonl", "htons", "hypot", "ilogb", "iprintf", "isascii",
    "isdigit", "labs", "lchown", "ldexp", "llabs", "log", "log10", "log1p", "log2", "logb", "lstat", "malloc", "mkdir", "mktime",
    "modf", "nan", "nearbyint", "nextafter", "nexttoward", "ntohl", "ntohs", "open", "opendir", "pclose", "perror", "popen",
    "posix_memalign", "pow", "pread", "printf", "putc", "putchar", "puts", "pvalloc", "pwrite", "qsort", "read", "readlink",
    "realloc", "reallocarray", "realpath", "remainder", "remove", "remquo", "rename", "rewind", "rint", "rmdir", "round",
    "roundeven", "scalbln", "scalbn", "scanf", "setbuf", "setitimer", "setvbuf", "sin", "sincos", "sinh", "siprintf", "snprintf",
    "sprintf", "sqrt", "sscanf", "stat", "statvfs", "system", "tan", "tanh", "tgamma", "times", "tmpfile", "toascii", "trunc",
    "uname", "ungetc", "unlink", "unsetenv", "utime", "utimes", "valloc", "vfprintf", "vfscanf", "vprintf", "vscanf",
    "vsnprintf", "vsprintf", "vsscanf", "write",
];

/// How many bytes are compared or searched one by one: where their number is known, and where it is not.
const MAX_KNOWN_BYTES: u128 = 256;
const MAX_OPEN_BYTES: u128 = 8;

const C_FAMILY: &str = "malloc";

fn is_known(name: &str) -> bool {
    let name = name.trim_start_matches('_');
    let name = ["_unlocked", "_chk", "_finite", "64"].iter().fold(name, |name, suffix| name.trim_end_matches(suffix));
    let is_form_of = |known: &&str| matches!(name.strip_prefix(known), Some("" | "f" | "l" | "ll"));
    KNOWN_STARTS.iter().any(|start| name.starts_with(start)) || KNOWN.iter().any(is_form_of)
}

/// Whether a function that reads through its pointers, and perhaps allocates or frees, keeps these promises.
fn keeps(promises: &Promises, needs: Locations) -> bool {
    let is_about_allocation = |text: &String| text.contains("alloc");
    let allows = |it: &ValuePromises| {
        it.access.and(needs.arguments) == needs.arguments
            && !it.returned
            && it.by_value.is_none()
            && it.initializes.is_empty()
            && it.dead_on_return.is_none()
            && it.others.iter().all(is_about_allocation)
    };
    promises.memory.and(needs) == needs
        && !["noreturn", "speculatable", "nobuiltin"].iter().any(|keyword| promises.has(keyword))
        && !(needs.arguments.writes && promises.has("nofree"))
        && promises.others.iter().all(is_about_allocation)
        && promises.parameters.iter().all(allows)
}

impl<'p> Machine<'p> {
    /// The results of a call, if its callee has a meaning here.
    pub fn library_call(&mut self, site: &Site<'p>) -> Result<Option<Vec<Value<'p>>>, Refusal> {
        let results = self.modelled_call(site)?;
        match (&results, site.action.callee) {
            (Some(_), _) => {
                self.assume("the functions of the C library, and those with `allockind`, are what they seem")
            }
            (None, Some(callee)) => {
                let is_library = self.world.is_symbol(callee.object, |symbol| is_known(&symbol.name));
                self.doubt_if(is_library, "what a function of the C or C++ library does");
            }
            (None, None) => {}
        }
        Ok(results)
    }

    fn modelled_call(&mut self, site: &Site<'p>) -> Result<Option<Vec<Value<'p>>>, Refusal> {
        use Shape::{Pointer as Ptr, Scalar};
        let Some((name, SymbolKind::Function { promises: declared, signature, is_defined: false })) =
            site.symbol.map(|it| (&it.name[..], &it.kind))
        else {
            return Ok(None);
        };
        let call = site.call;
        let has_own_allocation = !call.promises.others.is_subset(&declared.others);
        if *signature != call.signature
            || !signature.starts_with("ccc")
            || has_own_allocation
            || self.steps.promises.has("nobuiltin")
        {
            return Ok(None);
        }
        let (none, any) = (Locations::all(Permission::NONE), Permission::default());
        let does = |needs: Locations| site.certain().all(|promises| keeps(promises, needs));
        let reads = does(Locations { arguments: Permission { reads: true, writes: false }, ..none });
        let (allocates, frees) = (
            does(Locations { inaccessible: any, ..none }),
            does(Locations { inaccessible: any, arguments: any, ..none }),
        );
        let is_kind = |word: &str| declared.allocation_kind.iter().any(|kind| kind == word);
        let is_integer = |position: &usize| matches!(call.arguments.get(*position), Some(Scalar(Type::Int(_))));
        let args: Vec<Value<'p>> = site.arguments.iter().flatten().cloned().collect();
        let result = match (name, &call.arguments[..], &call.result) {
            ("malloc", [Scalar(Type::Int(_))], Ptr { space: 0, .. }) if allocates => {
                self.allocate(&args, false, None)?
            }
            ("calloc", [Scalar(Type::Int(_)), Scalar(Type::Int(_))], Ptr { space: 0, .. }) if allocates => {
                self.allocate(&args, true, None)?
            }
            ("free", [Ptr { space: 0, .. }], Shape::Void) if frees => {
                self.free(&args[0]);
                return Ok(Some(Vec::new()));
            }
            (_, shapes, Ptr { space: 0, .. })
                if allocates
                    && is_kind("alloc")
                    && ["nounwind", "willreturn"].iter().all(|word| site.certain().any(|it| it.has(word)))
                    && !is_kind("aligned")
                    && is_kind("zeroed") != is_kind("uninitialized")
                    && declared.allocation_size.iter().copied().eq(0..shapes.len())
                    && !shapes.is_empty()
                    && declared.allocation_size.iter().all(is_integer) =>
            {
                self.doubt_if(
                    self.pool.truth(true),
                    "how an allocator aligns its objects, and how large it makes them",
                );
                let family = declared.others.iter().filter_map(|text| text.split_once("alloc-family")).next();
                let family = family.map_or(name, |(_, value)| value.trim_matches(['"', '=']));
                self.allocate(&args, is_kind("zeroed"), Some(family))?
            }
            ("strlen", [Ptr { space: 0, .. }], Scalar(Type::Int(width)))
                if reads && *width == self.world.bits_of(0) =>
            {
                Value::defined(self.string_length(&args[0]).resized(*width))
            }
            (
                "memcmp" | "bcmp",
                [Ptr { space: 0, .. }, Ptr { space: 0, .. }, Scalar(Type::Int(width))],
                &Scalar(Type::I32),
            ) if reads && *width == self.world.bits_of(0) => self.compare_bytes(&args, name == "memcmp"),
            ("ffs", [Scalar(Type::Int(32))], &Scalar(Type::I32))
            | ("ffsl" | "ffsll", [Scalar(Type::Int(32 | 64))], &Scalar(Type::I32))
                if does(none) =>
            {
                let (bits, position) = (args[0].bits, args[0].bits.trailing_zeros().resized(32));
                Value::new(bits.is_zero().choose(position.like(0), position + position.like(1)), args[0].poison)
                    .inheriting(&args)
            }
            ("fabsf", [Scalar(Type::F32)], &Scalar(Type::F32)) | ("fabs", [Scalar(Type::F64)], &Scalar(Type::F64))
                if does(none) =>
            {
                let width = args[0].bits.width();
                Value::new(args[0].bits.slice(0, width - 1).resized(width), args[0].poison).inheriting(&args)
            }
            _ => return Ok(None),
        };
        Ok(Some(vec![result]))
    }

    fn use_allocator(&mut self) {
        self.assume("no other callee reads an allocator's own memory");
        let allowed = self.steps.promises.memory.inaccessible;
        let is_restricted = self.pool.truth(allowed != Permission::default());
        self.breach_of(is_restricted, "an allocator's own memory under `memory`", Some(format!("{allowed:?}")));
    }

    /// A new object of the product of `sizes`, or null. Twins fail together. An allocation that the target lacks does
    /// not fail, since LLVM may remove it. `family` is that of an allocator which is not C's own.
    fn allocate(&mut self, sizes: &[Value<'p>], is_zeroed: bool, family: Option<&str>) -> Result<Value<'p>, Refusal> {
        self.use_allocator();
        let sizes: Vec<Expr<'p>> = sizes.iter().map(|size| self.defined(size)).collect();
        let (size, is_too_large) = self.product(sizes[0], sizes.get(1).copied().unwrap_or(self.pool.truth(true)), 0);
        let (object, position) = (self.next_local(), self.run.memory.locals.len());
        let may_fail = !self.plan.is_source || self.plan.twins.contains_key(&position);
        if !may_fail {
            self.assume("there is room for each allocation that the target lacks");
        }
        let fails = self.pool.unknown("there is no room for object", 1, &[object]).only_if(may_fail);
        self.doubt_if(fails.only_if(position > 0 || self.plan.twins.len() > 1), "which of several allocations fails");
        // C aligns an object for any type that fits in it.
        let word = u128::from(self.world.bits_of(0) / 8);
        let alignment = size.known().map_or(word, |bytes| (1 << bytes.max(1).ilog2()).min(2 * word)).max(1);
        self.add_local(object, Storage::Heap, size, if family.is_none() { 1 << alignment.ilog2() } else { 1 }, None)?;
        self.run.memory.locals[position].family = Some(family.unwrap_or(C_FAMILY).to_string());
        let (succeeds, zero) = (!fails & !is_too_large, Byte::plain(self.pool.number(8, 0), self.pool.truth(false)));
        self.run.memory.locals[position].is_made &= succeeds;
        self.give_life(position, succeeds, Some(if is_zeroed { zero } else { self.world.undef_byte() }));
        let start = self.world.start_of(succeeds.choose(object, self.world.object(NO_OBJECT)), 0);
        Ok(Value::defined(self.world.packed(start)))
    }

    fn free(&mut self, value: &Value<'p>) {
        self.use_allocator();
        let pointer = self.world.pointer(self.defined(value), 0);
        let (condition, start) = (!self.run.memory.is_null(pointer), self.resolved(pointer));
        let memory = &self.run.memory;
        let is_valid = start.offset.is_zero()
            & memory.can_be_freed(start.object)
            & memory.is_alive(self.state.memory, start.object);
        self.undefined_if(condition & (!is_valid | self.world.is_nothing(start.object)));
        let foreign = self.run.memory.locals.iter().filter(|it| it.family.as_deref().is_some_and(|it| it != C_FAMILY));
        let is_foreign = self.pool.any(foreign.map(|local| start.object.is(local.object)));
        self.breach_if(condition & is_foreign, "a call of `free` on another allocator's object", false);
        self.permit(start, true, condition);
        let promises = &self.steps.promises;
        self.breach_if(
            condition & (!start.is_local()).only_if(promises.has("nofree")),
            "a call of `free` under `nofree`",
            true,
        );
        let has_noalias = promises.parameters.iter().any(|promises| promises.noalias);
        self.breach_if(
            condition & (!start.is_local()).only_if(has_noalias),
            "a call of `free` beside a `noalias` parameter",
            true,
        );
        self.run.frees = true;
        self.change(Change::Death { object: start.object, condition });
        self.check_frees();
    }

    /// An unknown function of what lies behind these pointers.
    fn of_the_rest(&self, what: &str, width: u32, pointers: &[Pointer<'p>], more: &[Expr<'p>]) -> Expr<'p> {
        let objects = Reach {
            outside: self.pool.truth(false),
            objects: pointers.iter().map(|it| (self.pool.truth(true), it.object)).collect(),
        };
        let digest = self.run.memory.digest(self.state.memory, &objects);
        let places = pointers.iter().flat_map(|pointer| [pointer.object, pointer.offset]);
        self.pool.unknown(what, width, &places.chain(more.iter().copied()).chain([digest]).collect::<Vec<_>>())
    }

    fn string_length(&mut self, value: &Value<'p>) -> Expr<'p> {
        let world = self.world;
        let pointer = world.pointer(self.defined(value), 0);
        let start = self.resolved(pointer);
        let count =
            self.run.memory.size(start.object).known().map_or(MAX_OPEN_BYTES, |size| (size + 1).min(MAX_KNOWN_BYTES))
                as u64;
        let (mut length, mut goes_on) = (world.offset(0), self.pool.truth(true));
        for index in 0..count {
            let byte = self.read(start.moved(index), 1)[0];
            let is_readable = self.is_dereferenceable(start.moved(index), world.offset(1));
            self.undefined_if(goes_on & (!is_readable | byte.poison));
            self.breach_if(goes_on & is_readable & byte.undef, "`undef` in a string", false);
            length = goes_on.choose(world.offset(index), length);
            goes_on &= is_readable & !byte.data.is_zero();
            if goes_on.is_never() {
                break;
            }
        }
        let rest = [start.moved(count)];
        self.doubt_if(goes_on, "the rest of a long string");
        self.undefined_if(goes_on & self.of_the_rest("a string has poison or no end from", 1, &rest, &[]));
        let more = self.of_the_rest("the length of the string from", world.width - 1, &rest, &[]).resized(world.width);
        length = goes_on.choose(more + world.offset(count), length);
        self.touch(pointer, length + world.offset(1), false, &[]);
        length
    }

    /// Only the sign of a difference is defined, and for `bcmp` not even that. All the bytes are read.
    fn compare_bytes(&mut self, args: &[Value<'p>], has_sign: bool) -> Value<'p> {
        let (world, length) = (self.world, self.defined(&args[2]).resized(self.world.width));
        let starts = [0, 1].map(|side| self.bulk_pointer(&args[side], 0, length, false));
        let count = length.known().map_or(MAX_OPEN_BYTES, |bytes| bytes.min(MAX_KNOWN_BYTES)) as u64;
        let is_longer = world.offset(count).is_below(length);
        let is_same = starts[0].object.is(starts[1].object) & starts[0].offset.equals(starts[1].offset);
        self.doubt_if(is_longer, "the rest of a long comparison");
        let rest = |what| self.of_the_rest(what, 1, &starts, &[length]) & is_longer;
        let (mut differs, mut is_less) =
            (rest("later bytes differ from") & !is_same, rest("later bytes are less from"));
        let mut result = Value::new(differs, rest("later bytes are poison from"));
        for index in (0..count).rev() {
            let counts = world.offset(index).is_below(length);
            let [a, b] = starts.map(|start| self.read(start.moved(index), 1)).map(|byte| self.integer_in(&byte));
            let is_first = counts & !a.bits.equals(b.bits);
            (differs, is_less) = (differs | is_first, is_first.choose(a.bits.is_below(b.bits), is_less));
            result.poison |= counts & (a.poison | b.poison);
            result = result.inheriting([&a, &b]);
        }
        let (any, sign) = (self.choice(32, "a difference", &[differs]), self.pool.number(32, 1 << 31));
        let signed = if has_sign { is_less.choose(any | sign, any & !sign) } else { any };
        Value { bits: differs.choose(signed.is_zero().choose(any.like(1), signed), any.like(0)), ..result }
    }
}
