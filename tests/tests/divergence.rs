//! GCN kernels whose lanes take different ways, interpreted and emulated over whole launches.

mod common;
use common::{Scratch, gcn_targets};
use std::fmt::Write;

const OUT: u64 = 0x1000;

/// A kernel in which each work-item stores the low byte of `%result` at its place in a grid of rows of 8.
fn kernel(body: &str) -> String {
    format!(
        "target triple = \"amdgcn-amd-amdhsa\"
        @cells = addrspace(3) global [128 x i32] poison
        define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %n, i32 %m) {{
        entry:
          %x = call i32 @llvm.amdgcn.workitem.id.x()
          %y = call i32 @llvm.amdgcn.workitem.id.y()
          %group = call i32 @llvm.amdgcn.workgroup.id.z()
          %row = shl i32 %y, 3
          %id = add i32 %row, %x
          {body}
          %first = shl i32 %group, 7
          %index = add i32 %first, %id
          %place = getelementptr i8, ptr addrspace(1) %out, i32 %index
          %byte = trunc i32 %result to i8
          store i8 %byte, ptr addrspace(1) %place
          ret void
        }}"
    )
}

/// Runs two groups of two waves, with `%n` = 5 and `%m` = 3. `result` is given a group and a work-item's `%id`.
#[track_caller]
fn gives(body: &str, result: impl Fn(u32, u32) -> u32) {
    let targets: Vec<_> = gcn_targets().collect();
    gives_on(&targets.iter().map(|target| Some(target.name())).chain([None]).collect::<Vec<_>>(), body, result);
}

/// `None` is the interpreter.
#[track_caller]
fn gives_on(targets: &[Option<&str>], body: &str, result: impl Fn(u32, u32) -> u32) {
    let scratch = Scratch::new();
    scratch.write("k.ll", kernel(body));
    let line = |index: u32| {
        format!("global[{:#018x}] = {:#04x}", OUT + u64::from(index), result(index / 128, index % 128) as u8)
    };
    let expected: Vec<String> = (0..256).map(line).collect();
    let launch = ["run", "k.ll", "--function", "k", "--work-items", "8,16", "--groups", "1,1,2", "0x1000", "5", "3"];
    for target in targets.iter().map(|target| target.map_or(Vec::new(), |name| vec!["--target", name])) {
        let ran = scratch.truelow(&[&launch[..], &target].concat()).expect(0, "");
        let stored = ran.out.lines().filter(|line| line.starts_with("global"));
        assert_eq!(stored.map(|line| line.split(" (").next().unwrap()).collect::<Vec<_>>(), expected, "{target:?}");
    }
}

#[test]
fn each_arm_keeps_the_uniform_values_that_only_it_needs() {
    let body = "%sum = add i32 %n, %m
          %product = mul i32 %n, %m
          %is_odd = trunc i32 %id to i1
          br i1 %is_odd, label %odd, label %even
        odd:
          %a = mul i32 %sum, %sum
          %b = add i32 %a, %group
          br label %join
        even:
          %c = mul i32 %product, %product
          br label %join
        join:
          %result = phi i32 [ %b, %odd ], [ %c, %even ]";
    gives(body, |group, id| if id % 2 == 1 { 64 + group } else { 225 });
}

#[test]
fn a_lane_leaves_a_loop_with_the_count_and_the_truth_of_its_own_last_round() {
    let body = "br label %loop
        loop:
          %round = phi i32 [ 0, %entry ], [ %next, %loop ]
          %next = add i32 %round, 1
          %scaled = mul i32 %round, %m
          %is_late = icmp ugt i32 %round, %n
          %again = icmp ult i32 %round, %x
          br i1 %again, label %loop, label %after
        after:
          br i1 %is_late, label %late, label %join
        late:
          %more = add i32 %scaled, 100
          br label %join
        join:
          %result = phi i32 [ %more, %late ], [ %scaled, %after ]";
    gives(body, |_, id| 3 * (id % 8) + if id % 8 > 5 { 100 } else { 0 });
}

/// Lanes that skip the sum go back along an edge of their own.
#[test]
fn all_lanes_meet_at_the_barrier_of_each_round_of_a_reduction() {
    let body = "%mine = getelementptr i32, ptr addrspace(3) @cells, i32 %id
          %own = add i32 %id, %group
          store i32 %own, ptr addrspace(3) %mine
          br label %loop
        loop:
          %width = phi i32 [ 128, %entry ], [ %half, %test ], [ %half, %add ]
          call void @llvm.amdgcn.s.barrier()
          %half = lshr i32 %width, 1
          %is_done = icmp eq i32 %half, 0
          br i1 %is_done, label %done, label %test
        test:
          %is_idle = icmp uge i32 %id, %half
          br i1 %is_idle, label %loop, label %add
        add:
          %theirs = getelementptr i32, ptr addrspace(3) %mine, i32 %half
          %a = load i32, ptr addrspace(3) %mine
          %b = load i32, ptr addrspace(3) %theirs
          %sum = add i32 %a, %b
          store i32 %sum, ptr addrspace(3) %mine
          br label %loop
        done:
          %total = load i32, ptr addrspace(3) @cells
          %result = lshr i32 %total, 5";
    gives(body, |group, _| (127 * 64 + 128 * group) >> 5);
}

#[test]
fn a_loop_with_two_entries_runs() {
    let body = "%is_odd = trunc i32 %id to i1
          br i1 %is_odd, label %double, label %step
        double:
          %a = phi i32 [ %id, %entry ], [ %stepped, %step ]
          %doubled = shl i32 %a, 1
          %is_large = icmp ugt i32 %doubled, 200
          br i1 %is_large, label %end, label %step
        step:
          %b = phi i32 [ %id, %entry ], [ %doubled, %double ]
          %stepped = add i32 %b, %m
          br label %double
        end:
          %result = add i32 %doubled, 0";
    gives(body, |_, id| {
        let first = 2 * if id % 2 == 1 { id } else { id + 3 };
        std::iter::successors(Some(first), |value| Some(2 * (value + 3))).find(|value| *value > 200).unwrap()
    });
}

#[test]
fn a_loop_that_no_lane_enters_need_not_end() {
    let body = "%is_stuck = icmp eq i32 %id, 500
          br i1 %is_stuck, label %stuck, label %end
        stuck:
          br label %stuck
        end:
          %result = add i32 %id, %n";
    gives(body, |_, id| id + 5);
}

/// Each of `depth` nested conditions has a join of its own.
fn nested(depth: u32) -> String {
    let mut body = "br label %test0\n".to_string();
    for level in 0..depth {
        let inner = level + 1;
        _ = writeln!(body, "test{level}:\n%c{level} = icmp ugt i32 %id, {level}");
        _ = writeln!(body, "br i1 %c{level}, label %test{inner}, label %join{level}");
    }
    _ = writeln!(body, "test{depth}:\nbr label %join{depth}\njoin{depth}:\n%s{depth} = add i32 0, 1");
    for level in (0..depth).rev() {
        let inner = level + 1;
        _ = writeln!(body, "br label %join{level}\njoin{level}:");
        _ = writeln!(body, "%p{level} = phi i32 [ 0, %test{level} ], [ %s{inner}, %join{inner} ]");
        _ = writeln!(body, "%s{level} = add i32 %p{level}, 1");
    }
    body + "%result = add i32 %s0, 0"
}

#[test]
fn conditions_nest_as_deep_as_the_scalar_registers_allow() {
    gives(&nested(38), |_, id| id.min(38) + 1);
    let scratch = Scratch::new();
    scratch.write("k.ll", kernel(&nested(2000)));
    scratch.truelow(&["compile", "k.ll", "--target", "gfx900"]).expect(3, "more waiting sets of lanes");
}

#[test]
fn an_intrinsic_may_be_called_with_fastcc() {
    gives("%result = call fastcc i32 @llvm.umin.i32(i32 %id, i32 %n)", |_, id| id.min(5));
}

#[test]
fn a_lane_knows_its_place_and_the_first_lane_of_its_own_last_round() {
    let body = "%low = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
          %lane = call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 %low)
          br label %loop
        loop:
          %round = phi i32 [ 0, %entry ], [ %next, %loop ]
          %next = add i32 %round, 1
          %leader = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %id)
          %again = icmp ult i32 %round, %x
          br i1 %again, label %loop, label %after
        after:
          %result = add i32 %lane, %leader";
    let targets = ["gfx600", "gfx700", "gfx803", "gfx900"].map(Some);
    gives_on(&targets, body, |_, id| id % 64 + id / 64 * 64 + id % 8);
}

#[test]
fn a_permutation_reads_zero_from_a_lane_that_has_gone_another_way() {
    let body = "%is_in = icmp ult i32 %x, %n
          br i1 %is_in, label %inside, label %join
        inside:
          %neighbour = add i32 %id, 1
          %address = shl i32 %neighbour, 2
          %found = call i32 @llvm.amdgcn.ds.bpermute(i32 %address, i32 %id)
          br label %join
        join:
          %result = phi i32 [ %found, %inside ], [ 200, %entry ]";
    gives_on(&[Some("gfx803"), Some("gfx900")], body, |_, id| match id % 8 {
        ..4 => id + 1,
        4 => 0,
        _ => 200,
    });
    let scratch = Scratch::new();
    scratch.write("k.ll", kernel(body));
    scratch.truelow(&["compile", "k.ll", "--target", "gfx700"]).expect(3, "`llvm.amdgcn.ds.bpermute`, on this chip");
}

/// Ends `loops` with the block `%outer`, where neighbours exchange `%own` and go back to `header`, for two rounds.
#[track_caller]
fn exchanges_in_each_round(loops: &str, header: &str) {
    let body = format!(
        "{loops}
        outer:
          %mine = getelementptr i32, ptr addrspace(3) @cells, i32 %id
          %beside = xor i32 %id, 1
          %theirs = getelementptr i32, ptr addrspace(3) @cells, i32 %beside
          store i32 %own, ptr addrspace(3) %mine
          call void @llvm.amdgcn.s.barrier()
          %found = load i32, ptr addrspace(3) %theirs
          call void @llvm.amdgcn.s.barrier()
          %next = add i32 %round, 1
          %is_done = icmp eq i32 %next, 2
          br i1 %is_done, label %end, label {header}
        end:
          %result = add i32 %found, 0"
    );
    gives(&body, |_, id| id + 5 * (id % 8) + 5 * ((id ^ 1) % 8));
}

/// Each work-item goes round `%x` times more before each exchange. An optimiser makes this of two nested loops.
#[test]
fn a_barrier_waits_for_lanes_that_share_its_way_back() {
    let loops = "br label %loop
        loop:
          %own = phi i32 [ %id, %entry ], [ %more, %inner ], [ %found, %outer ]
          %left = phi i32 [ %x, %entry ], [ %fewer, %inner ], [ %x, %outer ]
          %round = phi i32 [ 0, %entry ], [ %round, %inner ], [ %next, %outer ]
          %is_ready = icmp eq i32 %left, 0
          br i1 %is_ready, label %outer, label %inner
        inner:
          %more = add i32 %own, %n
          %fewer = sub i32 %left, 1
          br label %loop";
    exchanges_in_each_round(loops, "%loop");
}

#[test]
fn a_barrier_waits_for_lanes_in_an_inner_loop_with_two_entries() {
    let loops = "%is_odd = trunc i32 %id to i1
          br i1 %is_odd, label %step, label %test
        test:
          %own = phi i32 [ %id, %entry ], [ %more, %step ], [ %found, %outer ]
          %left = phi i32 [ %x, %entry ], [ %fewer, %step ], [ %x, %outer ]
          %round = phi i32 [ 0, %entry ], [ %same, %step ], [ %next, %outer ]
          %is_ready = icmp eq i32 %left, 0
          br i1 %is_ready, label %outer, label %step
        step:
          %before = phi i32 [ %id, %entry ], [ %own, %test ]
          %count = phi i32 [ %x, %entry ], [ %left, %test ]
          %same = phi i32 [ 0, %entry ], [ %round, %test ]
          %more = add i32 %before, %n
          %fewer = sub i32 %count, 1
          br label %test";
    exchanges_in_each_round(loops, "%test");
}
