//! Kernels: from OpenCL C to a code object, their descriptors, and what they leave in memory.

mod common;
use common::{Scratch, fixture, gcn_targets};
use std::fmt::Write;
use truelow_fuzz::control;
use truelow_lowerings::Compiler;

fn assemble(scratch: &Scratch, target: &str) {
    let mcpu = format!("-mcpu={target}");
    scratch
        .tool("llvm-mc-22", &["-triple=amdgcn-amd-amdhsa", &mcpu, "-filetype=obj", "k.s", "-o", "k.o"])
        .expect(0, "");
}

#[test]
#[cfg_attr(not(feature = "tools"), ignore = "needs clang-22, llvm-mc-22, ld.lld-22 and llvm-readelf-22")]
fn an_opencl_kernel_becomes_a_code_object_and_leaves_the_right_bytes() {
    let input: Vec<u8> = (0..=255u8).map(|byte| byte.wrapping_mul(37)).collect();
    let memory = input.iter().fold("0x1001=".to_string(), |text, byte| format!("{text}{byte:02x}"));
    let mut expected = String::new();
    for (address, byte) in (0x2003u64..).zip(input.iter().rev()) {
        let value = (f32::from(*byte) / 1.5) as u8 / 7;
        writeln!(expected, "global[{address:#018x}] = {value:#04x} ({value})").unwrap();
    }
    for target in gcn_targets() {
        let (scratch, mcpu) = (Scratch::new(), format!("-mcpu={target}"));
        let clang = ["--target=amdgcn-amd-amdhsa", &mcpu, "-nogpulib", "-O2", "-S", "-emit-llvm", "-o", "k.ll"];
        scratch.tool("clang-22", &[&clang[..], &[&fixture("../examples/scale-bytes.cl")]].concat()).expect(0, "");
        scratch.truelow(&["compile", "k.ll", "--target", target.name(), "-o", "k.s"]).expect(0, "");
        assert_eq!(scratch.read("k.s").replace("s_barrier_wait", "").matches("s_barrier").count(), 1);
        assert!(scratch.read("k.s").contains("s_mul_i32"), "the group's first index is uniform");
        assemble(&scratch, target.name());
        scratch.tool("ld.lld-22", &["-shared", "--no-undefined", "k.o", "-o", "k.so"]).expect(0, "");
        let described = scratch.tool("llvm-readelf-22", &["--notes", "--dyn-syms", "k.so"]);
        described
            .expect(0, "scale_bytes.kd")
            .expect(0, ".group_segment_fixed_size: 256")
            .expect(0, "hidden_group_size_x");

        let run = ["run", "k.ll", "--function", "scale_bytes", "--target", target.name(), "--work-items", "256"];
        let ran =
            scratch.truelow(&[&run[..], &["--memory", &memory, "0x1001", "0x2003", "1.5", "7"]].concat()).expect(0, "");
        let global: Vec<&str> = ran.out.lines().filter(|line| line.starts_with("global")).collect();
        assert_eq!(global, expected.lines().collect::<Vec<_>>(), "on {target}");
    }
}

#[test]
#[cfg_attr(not(feature = "tools"), ignore = "needs llvm-mc-22")]
fn llvm_mc_accepts_random_control_flow() {
    let scratch = Scratch::new();
    for target in gcn_targets() {
        let compiler = Compiler::new(target.clone());
        for seed in 0..25 {
            scratch.write("k.s", control::compiled(&compiler, &control::case(&target, seed, &[])).unwrap());
            assemble(&scratch, target.name());
        }
    }
}

/// In each round a work-item takes the value of its partner in the other wave, and adds the number of the round.
#[test]
fn a_loop_with_a_barrier_runs_across_two_waves() {
    let scratch = Scratch::new();
    let text = "@cells = addrspace(3) global [128 x i32] poison
        define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %rounds) {
        entry:
          %id = call i32 @llvm.amdgcn.workitem.id.x()
          %other = xor i32 %id, 64
          %mine = getelementptr i32, ptr addrspace(3) @cells, i32 %id
          %theirs = getelementptr i32, ptr addrspace(3) @cells, i32 %other
          br label %loop
        loop:
          %round = phi i32 [ 0, %entry ], [ %next, %loop ]
          %value = phi i32 [ %id, %entry ], [ %sum, %loop ]
          store i32 %value, ptr addrspace(3) %mine
          call void @llvm.amdgcn.s.barrier()
          %found = load i32, ptr addrspace(3) %theirs
          call void @llvm.amdgcn.s.barrier()
          %sum = add i32 %found, %round
          %next = add i32 %round, 1
          %again = icmp ult i32 %next, %rounds
          br i1 %again, label %loop, label %end
        end:
          %place = getelementptr i8, ptr addrspace(1) %out, i32 %id
          %byte = trunc i32 %sum to i8
          store i8 %byte, ptr addrspace(1) %place
          ret void
        }";
    scratch.write("k.ll", text);
    for target in gcn_targets() {
        let run = ["run", "k.ll", "--function", "k", "--target", target.name(), "--work-items", "128", "0x1000", "3"];
        let ran = scratch.truelow(&run);
        ran.expect(0, "global[0x0000000000001001] = 0x44").expect(0, "global[0x0000000000001041] = 0x04");
    }
}

/// What llc makes of the same attributes and parameters is the reference.
#[test]
#[cfg_attr(not(feature = "tools"), ignore = "needs llc-22, llvm-mc-22 and llvm-readelf-22")]
fn the_descriptor_has_the_float_mode_and_the_layout_that_llc_gives() {
    let scratch = Scratch::new();
    for attributes in [
        "",
        r#""denormal-fp-math-f32"="preserve-sign,preserve-sign" "amdgpu-dx10-clamp"="false""#,
        r#""denormal-fp-math"="preserve-sign" "denormal-fp-math-f32"="ieee" "amdgpu-ieee"="false""#,
    ] {
        let parameters = "i8 %a, ptr addrspace(4) byref([3 x i16]) %r, <3 x i16> %b, half %c,
            ptr addrspace(3) align 4 %d, ptr addrspace(4) byref(i8) align 32 %s, { i8, i64 } %e, ptr addrspace(1) %p";
        let body = "store i8 %a, ptr addrspace(1) %p\nret void";
        scratch.write(
            "k.ll",
            format!(
                "define amdgpu_kernel void @k({parameters}) \"amdgpu-no-implicitarg-ptr\" {attributes} {{\n{body}\n}}"
            ),
        );
        let facts = || {
            assemble(&scratch, "gfx900");
            let (text, notes) =
                (scratch.read("k.s"), scratch.tool("llvm-readelf-22", &["--notes", "k.o"]).expect(0, "k.kd").out);
            let wanted = ["_mode", "_clamp", "kernarg_size", " .offset:", " .size:", ".value_kind:", ".pointee_align"];
            let lines = text.lines().filter(|line| line.contains(".amdhsa_")).chain(notes.lines());
            let fact = |line: &str| line.trim_start_matches([' ', '\t', '-']).to_string();
            lines.filter(|line| wanted.iter().any(|word| line.contains(word))).map(fact).collect::<Vec<_>>()
        };
        scratch.truelow(&["compile", "k.ll", "--target", "gfx900", "-o", "k.s"]).expect(0, "");
        let ours = facts();
        scratch.tool("llc-22", &["-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx900", "k.ll", "-o", "k.s"]).expect(0, "");
        assert_eq!(ours, facts());
    }
}

#[test]
#[cfg_attr(not(feature = "tools"), ignore = "needs llvm-mc-22 and llvm-readelf-22")]
fn a_kernels_name_stays_text() {
    let scratch = Scratch::new();
    for name in ["it's; a: [name] #1", "true", "1.5"] {
        let body = "store ptr addrspace(4) @table, ptr addrspace(1) %p\nret void";
        let table = "@table = private unnamed_addr addrspace(4) constant i8 1";
        scratch.write(
            "k.ll",
            format!("{table}\ndefine amdgpu_kernel void @\"{name}\"(ptr addrspace(1) %p) {{\n{body}\n}}"),
        );
        scratch.truelow(&["compile", "k.ll", "--target", "cypress"]).expect(0, name);
        scratch.truelow(&["compile", "k.ll", "--target", "gfx803", "-o", "k.s"]).expect(0, "");
        assemble(&scratch, "gfx803");
        let described =
            scratch.tool("llvm-readelf-22", &["--notes", "--syms", "k.o"]).expect(0, &format!(" {name}.kd"));
        assert!(
            described.out.lines().any(|line| line.contains(".symbol:") && line.contains(&name.replace('\'', "''")))
        );
    }
}

#[test]
fn a_struct_argument_is_read_from_its_copy_among_the_arguments() {
    let text = "define amdgpu_kernel void @k(ptr addrspace(1) %p, ptr addrspace(4) byref({ i32, i8 }) %s) {
        %field = getelementptr i8, ptr addrspace(4) %s, i64 4
        %byte = load i8, ptr addrspace(4) %field
        store i8 %byte, ptr addrspace(1) %p
        ret void\n}";
    let scratch = Scratch::new();
    scratch.write("k.ll", text);
    let run = ["run", "k.ll", "--function", "k", "--memory", "64=0102030405", "8", "64"];
    for target in [&[][..], &["--target", "gfx600"], &["--target", "gfx900"]] {
        scratch.truelow(&[&run, target].concat()).expect(0, "global[0x0000000000000008] = 0x05 (5)");
    }
    scratch.write("k.ll", text.replace("{ i32, i8 }", "[1000000000000 x i8]"));
    scratch.truelow(&["compile", "k.ll", "--target", "gfx900"]).expect(3, "more than 65536 bytes");
}

#[test]
fn local_variables_are_aligned() {
    let text = "@byte = addrspace(3) global i8 undef\n@word = addrspace(3) global i32 undef
        define amdgpu_kernel void @k() {\nstore i8 1, ptr addrspace(3) @byte\nstore i32 2, ptr addrspace(3) @word\nret void\n}";
    let scratch = Scratch::new();
    scratch.write("k.ll", text);
    let ran = scratch.truelow(&["run", "k.ll", "--function", "k", "--target", "gfx700"]);
    ran.expect(0, "local[0x00000000] = 0x01 (1)\nlocal[0x00000004] = 0x02 (2)");
    scratch.truelow(&["compile", "k.ll", "--target", "gfx700"]).expect(0, ".amdhsa_group_segment_fixed_size 8");
}

/// The interpreter and the emulator read one table, so its bytes are checked against llc's.
#[test]
#[cfg_attr(not(feature = "tools"), ignore = "needs llc-22, llvm-mc-22 and llvm-objcopy-22")]
fn initializers_have_the_bytes_that_llc_gives_them() {
    let program = std::fs::read_to_string(fixture("programs/objects.amdgpu.ll")).unwrap();
    let definitions = &program[program.find("%entry =").unwrap()..program.find("define").unwrap()];
    let definitions: Vec<&str> = definitions.lines().filter(|line| !line.starts_with("@bytes")).collect();
    let scratch = Scratch::new();
    let exported = definitions.join("\n") + "define void @f() {\nret void\n}";
    let copied = definitions.join("\n").replace("@entries =", "@entries = private unnamed_addr")
        + "define ptr addrspace(4) @f() {\nret ptr addrspace(4) @entries\n}";
    let bytes = || {
        assemble(&scratch, "gfx803");
        scratch.tool("llvm-objcopy-22", &["--dump-section", ".rodata=table", "k.o"]).expect(0, "");
        std::fs::read(scratch.path("table")).unwrap()
    };
    for text in [exported, copied] {
        scratch.write("k.ll", text);
        scratch.truelow(&["compile", "k.ll", "--target", "gfx803", "-o", "k.s"]).expect(0, "");
        let ours = bytes();
        scratch.tool("llc-22", &["-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx803", "k.ll", "-o", "k.s"]).expect(0, "");
        assert_eq!((ours.len(), ours), (80, bytes()));
    }
}

#[test]
fn r600_stores_a_byte_through_a_mask_and_keeps_its_neighbours() {
    let scratch = Scratch::new();
    let text = "define amdgpu_kernel void @k(ptr addrspace(1) %p, i8 %by) {
        %id = call i32 @llvm.r600.read.tidig.x()
        %q = getelementptr i8, ptr addrspace(1) %p, i32 %id
        %old = load i8, ptr addrspace(1) %q
        %new = udiv i8 %old, %by
        store i8 %new, ptr addrspace(1) %q
        ret void\n}";
    scratch.write("k.ll", text);
    scratch.truelow(&["compile", "k.ll", "--target", "cypress"]).expect(0, "MEM_RAT MSKOR").expect(0, "KC0[2].Y");
    let run = [
        "run",
        "k.ll",
        "--function",
        "k",
        "--target",
        "cypress",
        "--work-items",
        "2",
        "--memory",
        "8=01640f02",
        "9",
        "5",
    ];
    let ran = scratch.truelow(&run).expect(0, "");
    assert_eq!(ran.out, "global32[0x00000009] = 0x14 (20)\nglobal32[0x0000000a] = 0x03 (3)\n");
}
