//! What the text must say where PTX's meaning is not Java's, or where speed depends on it.

use cortado_ir::Module;

fn ptx(text: &str) -> String {
    cortado_ptx::module(&Module::parse(&format!("kernel k\n{text}")).unwrap().kernels[0], &Default::default())
}

/// Asserts that the kernel holds these instructions in a row.
#[track_caller]
fn assert_emits(text: &str, instructions: &[&str]) {
    let (ptx, expected) = (ptx(text), instructions.join(";\n    "));
    assert!(ptx.contains(&expected), "no\n    {expected}\nin\n{ptx}");
}

#[test]
fn only_fast_arithmetic_may_be_fused() {
    assert_emits(
        "b0(x:f32):\n a:f32 = mul x, x\n b:f32 = fast add a, 1:f32\n return",
        &["mul.rn.f32 %f1, %f0, %f0", "add.f32 %f2, %f1, 0f3F800000"],
    );
}

#[test]
fn shift_counts_are_masked() {
    assert_emits(
        "b0(x:i64, n:i32):\n a:i64 = shl x, n\n b:i32 = ushr n, 33:i32\n return",
        &["and.b32 %r1, %r0, 63", "shl.b64 %rd1, %rd0, %r1", "shr.u32 %r2, %r0, 1"],
    );
}

#[test]
fn nan_is_cast_to_zero_and_differs_from_itself() {
    assert_emits(
        "b0(x:f64):\n a:i32 = convert x\n b:bool = ne x, x\n return",
        &["setp.nan.f64 %p0, %fd0, %fd0", "selp.b32 %r1, 0, %r0, %p0", "setp.neu.f64 %p1, %fd0, %fd0"],
    );
}

#[test]
fn a_swap_on_an_edge_saves_what_it_overwrites() {
    assert_emits(
        "b0(x:i32):\n jump head(x, 1:i32)\n head(a:i32, b:i32):\n jump head(b, a)",
        &["mov.b32 %r3, %r1", "mov.b32 %r1, %r2", "mov.b32 %r2, %r3", "bra $B1"],
    );
}

#[test]
fn an_offset_keeps_the_sign_that_the_rest_of_the_index_may_have() {
    let load = |offset: i32| format!("b0(a:int[], x:i32):\n i:i32 = add x, {offset}:i32\n v:i32 = load a, i\n return");
    let sum = "add.s64 %rd3, %rd1, %rd2";
    assert_emits(&load(5), &["mul.wide.s32 %rd2, %r1, 4", sum, "ld.global.b32 %r3, [%rd3+20]"]);
    assert_emits(&load(-5), &["mul.wide.u32 %rd2, %r1, 4", sum, "ld.global.b32 %r3, [%rd3+-20]"]);
    assert_emits(&load(1 << 30), &["mul.wide.s32 %rd2, %r2, 4", sum, "ld.global.b32 %r3, [%rd3]"]);
}

#[test]
fn an_address_is_generic_only_where_spaces_meet() {
    let merge = |other: &str| {
        ptx(&format!(
            "b0(a:int[], c:bool):
                 s:int[] = shared 0:i32, 4:i32
                 branch c, join(s), join({other})
             join(either:int[]):
                 v:i32 = load either, 0:i32
                 return"
        ))
    };
    assert!(merge("null:int[]").contains("ld.shared.b32"));
    let mixed = merge("a");
    assert!(["cvta.shared.u64", "cvta.global.u64", "ld.b32"].iter().all(|text| mixed.contains(text)), "{mixed}");
}

#[test]
fn the_numbering_of_values_and_blocks_does_not_show() {
    let blocks = ["first():\n x:i32 = thread.x\n jump second()\n", "second():\n y:i32 = thread.y\n return\n"];
    let in_order = |a: usize, b: usize| ptx(&format!("b0():\n jump first()\n{}{}", blocks[a], blocks[b]));
    assert_eq!(in_order(0, 1), in_order(1, 0));
}

#[test]
fn narrow_lanes_take_one_instruction_each_way() {
    assert_emits(
        "b0(a:byte[], s:short[]):
             v:bytex8 = load.vector a, 0:i32
             w:shortx2 = load.vector s, 0:i32
             half:i32 = lane.1 w
             signed:i32 = lane.6 v
             unsigned:i32 = and signed, 255:i32
             cast:i32 = tobyte half
             store.vector a, 0:i32, cast, unsigned
             return",
        &[
            "prmt.b32 %r5, %r4, 0, 0xbb32",
            "prmt.b32 %r6, %r3, 0, 0xaaa2",
            "prmt.b32 %r7, %r3, 0, 0x4442",
            "cvt.s32.s8 %r8, %r5",
            "prmt.b32 %r9, %r5, %r6, 0x0040",
            "st.global.s16 [%rd1], %r9",
        ],
    );
}

#[test]
fn the_least_integer_keeps_its_sign_under_abs() {
    assert_emits(
        "b0(x:i32, y:i64):\n a:i32 = abs x\n b:i64 = abs y\n return",
        &[
            "neg.s32 %r1, %r0",
            "setp.gt.s32 %p0, %r0, %r1",
            "selp.b32 %r2, %r0, %r1, %p0",
            "neg.s64 %rd1, %rd0",
            "max.s64 %rd2, %rd0, %rd1",
        ],
    );
}

#[test]
fn the_abs_of_a_float_may_be_nan() {
    assert_emits("b0(x:f32):\n a:f32 = abs x\n return", &["and.b32 %f1, %f0, 0x7fffffff"]);
}

#[test]
fn only_fast_division_multiplies_by_a_rounded_reciprocal() {
    let divide = |op: &str| format!("b0(x:f32):\n root:f32 = fast sqrt x\n q:f32 = {op}\n return");
    assert_emits(&divide("div x, 4:f32"), &["mul.rn.f32 %f2, %f0, 0f3E800000"]);
    assert_emits(&divide("div x, 3:f32"), &["div.rn.f32 %f2, %f0, 0f40400000"]);
    assert_emits(&divide("div x, 1.4e-45:f32"), &["div.rn.f32 %f2, %f0, 0f00000001"]);
    assert_emits(&divide("fast div x, 3:f32"), &["mul.f32 %f2, %f0, 0f3EAAAAAB"]);
    assert_emits(&divide("fast div x, root"), &["rsqrt.approx.ftz.f32 %f2, %f0", "mul.f32 %f3, %f0, %f2"]);
}

#[test]
fn bit_six_of_a_byte_is_tested_with_an_opaque_mask_only_beside_a_warp_operation() {
    let tests = "b0(x:i32):\n y:i32 = ushr x, 10:i32\n a:i32 = and x, 64:i32\n b:i32 = and y, 16:i32
                 c:i32 = and y, 32:i32\n d:i32 = and x, 192:i32";
    assert_emits(
        &format!("{tests}\n e:i32 = shuffle a, b\n return"),
        &[
            "mov.u32 %r1, %nctaid.x",
            "min.u32 %r2, %r1, 1",
            "shl.b32 %r3, %r2, 6",
            "shl.b32 %r4, %r2, 4",
            "shr.u32 %r5, %r0, 10",
            "and.b32 %r6, %r0, %r3",
            "and.b32 %r7, %r5, %r4",
            "and.b32 %r8, %r5, 32",
            "and.b32 %r9, %r0, 192",
        ],
    );
    assert_emits(&format!("{tests}\n return"), &["and.b32 %r2, %r0, 64", "and.b32 %r3, %r1, 16"]);
}
