//! Compiles a small language with loops and calls, and runs it: `cargo run --example jit`.
//!
//! The functions in `functions.txt` become one module. A second one calls them, and the host's `print`. An argument
//! replaces the second: `cargo run --example jit -- 'fn main() { print(gcd(84, 36)) }'`.

mod language;
mod translate;

use std::error::Error;
use std::process::ExitCode;
use truelow_jit::{Compiler, Jit, Module};

const MAIN: &str = "fn main() {
    n = 10;
    while n < 31 { print(fibonacci(n)); n = n + 10 };
    print(count_primes(100000));
    print(longest_collatz(100000))
}";

extern "C" fn print(number: i64) -> i64 {
    println!("{number}");
    number
}

fn compile(jit: &mut Jit, program: &[language::Function<'_>]) -> Result<Module, Box<dyn Error>> {
    Ok(jit.compile("program", &translate::translate(program)?)?)
}

fn run(text: &str) -> Result<(), Box<dyn Error>> {
    let mut jit = Jit::new(Compiler::new("x86-64-v2".parse()?))?;
    jit.define_symbol("print", print as *const u8);
    let _functions = compile(&mut jit, &language::parse(include_str!("functions.txt"))?)?;

    let program = language::parse(text)?;
    if !program.iter().any(|function| function.name == "main" && function.parameters == 0) {
        return Err("the program has no `fn main()`".into());
    }
    let module = compile(&mut jit, &program)?;
    #[allow(unsafe_code)]
    // SAFETY: this is its signature, and `module` outlives the call. The program is trusted as one in C would be.
    let main: extern "C" fn() -> i64 = unsafe { module.function("main") }.ok_or("`main` is not exported")?;
    main();
    Ok(())
}

fn main() -> ExitCode {
    let Err(error) = run(&std::env::args().nth(1).unwrap_or(MAIN.to_string())) else { return ExitCode::SUCCESS };
    eprintln!("error: {error}");
    ExitCode::FAILURE
}
