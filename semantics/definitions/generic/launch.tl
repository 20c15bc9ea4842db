// What a function is given beside its arguments. The convention supplies each of these; no rule selects them.
// The witnesses are what `truelow run` uses.
truelow 1

opaque launch_{NAME}() -> address: i64
    for (NAME, ADDRESS) in (private_base, 0x00ab_c000), (table_base, 0x7e00_0000), (dispatch_ptr, 0x7f00_0000_0000),
                           (kernarg_segment_ptr, 0x7f00_0001_0000), (implicitarg_ptr, 0x7f00_0002_0000),
                           (queue_ptr, 0x7f00_0003_0000), (dispatch_id, 0), (dynamic_local_base, 0),
                           (shared_aperture, 0x1_0000), (private_aperture, 0x2_0000), (wavefrontsize, 64)
    witness usual = ADDRESS
    ensures true

/// Where the function's `alloca`s start, in private memory or on x86's stack, and its constants.
op private_base() -> i32 = launch_private_base()[0..32]
op frame_base() -> i64 = launch_private_base()

/// Where the local variables without a size start, and the upper words of the flat addresses of local and private memory.
op NAME() -> i32 for NAME in dynamic_local_base, shared_aperture, private_aperture = launch_{NAME}()[0..32]

op amdgcn.wavefrontsize() -> i32 = launch_wavefrontsize()[0..32]

op table_base() -> P where P: int
    requires P.bits <= 64
    = launch_table_base()[0..P.bits]

op amdgcn.NAME() -> i64 intrinsic INTRINSIC
    for (NAME, INTRINSIC) in (dispatch_ptr, "llvm.amdgcn.dispatch.ptr"),
                             (implicitarg_ptr, "llvm.amdgcn.implicitarg.ptr"),
                             (kernarg_segment_ptr, "llvm.amdgcn.kernarg.segment.ptr"),
                             (queue_ptr, "llvm.amdgcn.queue.ptr"), (dispatch_id, "llvm.amdgcn.dispatch.id")
    = launch_{NAME}()

opaque launch_work_item_{AXIS}() -> id: i32 for AXIS in x, y, z
    witness first = 0
    ensures id <u 1024

opaque launch_{NAME}_{AXIS}() -> number: i32
    for (NAME, USUAL) in (group, 0), (groups, 1), (global_size, 1), (local_size, 1)
    for AXIS in x, y, z
    witness usual = USUAL
    ensures true

op amdgcn.{NAME}_id_{AXIS}() -> i32 intrinsic "llvm.amdgcn.{NAME}.id.{AXIS}"
    for (NAME, VALUE) in (workitem, work_item), (workgroup, group)
    for AXIS in x, y, z
    = launch_{VALUE}_{AXIS}()

op r600.{NAME}_{AXIS}() -> i32 intrinsic "llvm.r600.read.{INTRINSIC}.{AXIS}"
    for (NAME, INTRINSIC, VALUE) in (tidig, "tidig", work_item), (tgid, "tgid", group), (ngroups, "ngroups", groups),
                                    (global_size, "global.size", global_size), (local_size, "local.size", local_size)
    for AXIS in x, y, z
    = launch_{VALUE}_{AXIS}()
