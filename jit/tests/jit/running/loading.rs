//! How modules are mapped, bound to each other and to the host, and freed.

use super::common::{compile, function, jit};
use std::sync::atomic::{AtomicI64, Ordering};
use truelow_jit::build::{self, Data, Linkage, ModuleBuilder};
use truelow_jit::{Compiler, Error, Jit};

type Nullary = extern "C" fn() -> i64;

/// The protection of the page at `address`, such as `r-xp`, if it is mapped.
fn protection(address: *const u8) -> Option<String> {
    let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
    maps.lines().find_map(|line| {
        let (range, rest) = line.split_once(' ')?;
        let (start, end) = range.split_once('-')?;
        let [start, end] = [start, end].map(|hex| usize::from_str_radix(hex, 16).unwrap());
        (start..end).contains(&address.addr()).then(|| rest[..4].to_string())
    })
}

fn constant(name: &str, value: i64) -> String {
    format!("define i64 @{name}() {{\n ret i64 {value}\n}}\n")
}

fn forwarder(name: &str, callee: &str) -> String {
    format!("declare i64 @{callee}()\ndefine i64 @{name}() {{\n %r = call i64 @{callee}()\n ret i64 %r\n}}\n")
}

#[test]
fn no_page_is_writable_and_executable() -> Result<(), build::Error> {
    let mut builder = ModuleBuilder::new();
    let [text, table, counter, blank] =
        ["text", "table", "counter", "blank"].map(|name| builder.declare_data(name, Linkage::Export).unwrap());
    builder.define_data(text, &Data::read_only(1).bytes(*b"abc"))?;
    builder.define_data(table, &Data::read_only(8).address(text, 2))?;
    builder.define_data(counter, &Data::writable(256).bytes(7_u64.to_le_bytes()))?;
    builder.define_data(blank, &Data::writable(8).zeros(1 << 20))?;
    let module = compile(&mut jit(), &(builder.finish()? + &constant("f", 1) + "@shared = common global i64 0\n"));

    let at = |name| module.address(name).unwrap();
    let found = ["f", "text", "table", "counter", "blank", "shared"].map(|name| protection(at(name)).unwrap());
    assert_eq!(found, ["r-xp", "r--p", "r--p", "rw-p", "rw-p", "rw-p"]);
    assert!(!std::fs::read_to_string("/proc/self/maps").unwrap().contains(" rwx"));
    assert!(at("counter").addr().is_multiple_of(256));
    let contents = unsafe { (**at("table").cast::<*const u8>(), *at("counter"), *at("blank").add((1 << 20) - 1)) };
    assert_eq!(contents, (b'c', 7, 0));
    assert!(unsafe { module.function::<Nullary>("text") }.is_none());
    Ok(())
}

#[test]
fn host_symbols_are_reached_from_afar() {
    static TOTAL: AtomicI64 = AtomicI64::new(30);
    extern "C" fn twelve() -> i64 {
        12
    }
    let mut jit = jit();
    jit.define_symbol("total", TOTAL.as_ptr().cast());
    // This one hides the C library's.
    jit.define_symbol("random", twelve as *const u8);
    let text = "@total = external global i64
        declare i64 @random()
        declare extern_weak void @absent()
        define ptr @f() {
          %a = call i64 @random()
          %b = load i64, ptr @total
          %c = add i64 %a, %b
          store i64 %c, ptr @total
          ret ptr @absent
        }";
    let module = compile(&mut jit, text);
    assert!(module.address("f").unwrap().addr().abs_diff((twelve as *const u8).addr()) > 1 << 32);
    assert!(function::<extern "C" fn() -> *const u8>(&module, "f")().is_null());
    assert_eq!(TOTAL.load(Ordering::Relaxed), 42);

    let near = "@total = external dso_local global i64\ndefine ptr @g() {\n ret ptr @total\n}";
    assert!(jit.compile("near.ll", near).unwrap_err().to_string().contains("`total`, which is more than 2 GiB away"));
}

#[test]
fn a_module_binds_to_the_newest_live_definition() {
    let mut jit = jit();
    let old = compile(&mut jit, &constant("value", 1));
    let new = compile(&mut jit, &constant("value", 2));
    let user = compile(&mut jit, &forwarder("user", "value"));
    drop(new);
    assert_eq!(function::<Nullary>(&user, "user")(), 2);
    drop(user);
    let user = compile(&mut jit, &forwarder("user", "value"));
    assert_eq!(function::<Nullary>(&user, "user")(), 1);
    drop((old, user));
    assert!(matches!(jit.compile("t.ll", &forwarder("user", "value")), Err(Error::Undefined(name)) if name == "value"));
}

#[test]
fn memory_is_freed_with_its_last_user() {
    let mut jit = jit();
    // Other tests map pages meanwhile, but none has so much code.
    let text = (0..64).map(|index| constant(&format!("f{index}"), index).replace("()", "() align 4096"));
    let first = compile(&mut jit, &text.collect::<String>());
    let pages = ["f0", "f21", "f42", "f63"].map(|name| first.address(name).unwrap());
    let is_mapped = || pages.iter().all(|page| protection(*page).as_deref() == Some("r-xp"));
    let second = compile(&mut jit, &forwarder("g", "f63"));
    drop((first, jit));
    assert!(is_mapped());
    assert_eq!(function::<Nullary>(&second, "g")(), 63);
    drop(second);
    assert!(!is_mapped());
}

#[test]
fn a_panic_passes_through_compiled_frames() {
    extern "C-unwind" fn fail() -> i64 {
        std::panic::resume_unwind(Box::new(17_i32))
    }
    let mut jit = jit();
    jit.define_symbol("fail", fail as *const u8);
    // The second round may reuse the addresses of the first, whose table must be gone.
    for _ in 0..2 {
        let _inner = compile(&mut jit, &forwarder("inner", "fail"));
        let outer = compile(&mut jit, &forwarder("outer", "inner"));
        let call: extern "C-unwind" fn() -> i64 = function(&outer, "outer");
        assert_eq!(std::panic::catch_unwind(|| call()).unwrap_err().downcast_ref(), Some(&17_i32));
    }
}

#[test]
fn what_cannot_be_loaded_is_named() {
    let mut builder = ModuleBuilder::new();
    let own = builder.declare_thread_local("own", Linkage::Export).unwrap();
    builder.define_data(own, &Data::writable(8).zeros(8)).unwrap();
    let constructor = "@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] \
        [{ i32, ptr, ptr } { i32 65535, ptr @f, ptr null }]\n";
    for (text, expected) in [
        (builder.finish().unwrap(), "the thread-local variable `own` is not supported in a JIT"),
        (constant("f", 0) + constructor, "a constructor or a destructor is not supported"),
        ("@big = global i8 1, align 8192".to_string(), "an alignment of 8192"),
        (forwarder("f", "no_such_function"), "the symbol `no_such_function` is not defined"),
        ("define void @f() {\n call void @llvm.no.such()\n ret void\n}".to_string(), "cannot compile `f`"),
        ("define oops".to_string(), "bad.ll"),
    ] {
        let message = jit().compile("bad.ll", &text).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
    assert!(compile(&mut jit(), "").address("f").is_none());
}

#[test]
fn a_target_that_cannot_run_here_is_refused() {
    let refusal = |name: &str| Jit::new(Compiler::new(name.parse().unwrap())).err().map(|error| error.to_string());
    assert!(refusal("sm_80").unwrap().contains("needs the architecture nvptx64"));
    assert_eq!(refusal("knl").is_some_and(|it| it.contains("avx512er")), !is_x86_feature_detected!("avx512er"));
    assert_eq!(refusal("znver3").is_some_and(|it| it.contains("sse4a")), !is_x86_feature_detected!("sse4a"));
}
