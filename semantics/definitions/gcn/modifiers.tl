// The modifiers of float operands and results. Each is defined like an instruction, and takes no room of its own.
// An instruction computes clamp(scale(op(neg(abs(source))))). Source: the CLRX documentation.
truelow 1

inst neg_{T}(a: T) -> T on amdgpu as neg for T in f16, f32, f64 = -a
inst abs_{T}(a: T) -> T on amdgpu as abs for T in f16, f32, f64 = magnitude(a)

/// No manual says what becomes of -0.
inst clamp_{T}(r: T) -> T on gcn as clamp for T in f16, f32, f64
    = if is_nan(r) then (if clamp_mode() then 0.0 else r)
      else if is_zero(r) && any(i1) || r < 0.0 then 0.0
      else if r > 1.0 then 1.0
      else r

/// These work only where the IEEE bit is off and results are flushed, and they do not keep the sign of a zero.
inst {NAME}_{T}(r: T) -> T on gcn, !gfx12 as NAME
    for (NAME, FACTOR) in (mul2, 2.0), (mul4, 4.0), (div2, 0.5)
    for T in f16, f32, f64
    assumes "an output modifier scales the rounded and flushed result"
    let scaled = gcn_result(tiny_product(input(r), (FACTOR: T)), r, r, r)
    = if ieee_mode() || !flushes_output(T) then r else if is_zero(scaled) && any(i1) then -scaled else scaled
