//! Kernels for each way in which the vectoriser moves data and lets lanes meet, with some lanes idle.

use fastrand::Rng;
use filetests::Launch;
use ir::Kernel;

/// Who takes part, by the local id and a number from memory.
const CONDITIONS: [&str; 5] =
    ["ult %me 1000:i32", "ult %me 61:i32", "ult 4:i32 %me", "ult %luck 12:i32", "ult %luck 2:i32"];

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

/// `body` has `%id`, `%me`, `%luck` and `%takes_part`. The parameter `out` has that many bytes.
fn case(rng: &mut Rng, locals: &str, body: &str, out: &str, geometry: &str) -> (Kernel, Launch) {
    let text = format!(
        "parameter pointer \"lucks\" offset=0\nparameter pointer \"out\" offset=8\n{locals}function fn0\nb0:
          %lucks: ptr = argument 0
          %out: ptr = argument 8
          %id: i64 = local_id 0
          %me: i32 = truncate %id
          %own: i64 = mul %id 4:i64
          %own_luck: ptr = offset %lucks %own
          %luck: i32 = load %own_luck align=4
          %takes_part: i1 = {}\n{body}",
        pick(rng, &CONDITIONS)
    );
    let lucks = Vec::from_iter((0..64).map(|_| rng.u32(..16).to_string())).join(" ");
    let kernel = ir::text::parse(&text, Some("pattern")).unwrap_or_else(|error| panic!("{error:?} in {text}")).kernel;
    (kernel, format!("{geometry} i32[{lucks}] {out}").parse().unwrap())
}

/// Work-items copy elements at a stride into a local array and on to global memory. Both end where the last of them
/// does, or earlier. The local array may be filled first, and may then lose a word to an unset value.
pub fn strides(seed: u64) -> (Kernel, Launch) {
    let rng = &mut Rng::with_seed(seed);
    let (size, count) = (pick(rng, &[1, 2, 4, 4, 4, 8]), pick(rng, &[1, 1, 1, 2, 3]));
    let (stride, ty) = (size * (count + pick(rng, &[0, 0, 1, 1, 2, 5])), format!("i{}", 8 * size));
    let index = pick(rng, &["add %id 0:i64", "add %id 0:i64", "add %id 0:i64", "sub 63:i64 %id", "xor %id 5:i64"]);
    let bytes = pick(rng, &[63, 63, 60]) * stride + size * count;
    let list = |each: &dyn Fn(usize) -> String| Vec::from_iter((0..count).map(each)).join(" ");
    let values = |name: &str| list(&|element| format!("%{name}{element}"));
    let results = |name: &str| list(&|element| format!("%{name}{element}: {ty}"));
    let sums = list(&|element| format!("\n%a{element}: {ty} = add %seed {element}:{ty}"));
    let fill = if rng.bool() { format!("fill %tile 7:i8 {bytes}:i64") } else { String::new() };
    let spoil = if rng.u8(..3) == 0 { "store %tile %unset" } else { "" };
    let body = format!(
        "%tile: ptr = address var0
          %unset: i8 = undefined var1
          {fill}
          barrier work_group local
          %index: i64 = {index}
          %bytes: i64 = mul %index {stride}:i64
          %local: ptr = offset %tile %bytes
          %global: ptr = offset %out %bytes
          %wide: i64 = mul %id 72340172838076673:i64
          %seed: {ty} = {} {sums}
          branch %takes_part b1 b2
        b1:
          store %local {} align={size}
          jump b2
        b2:
          barrier work_group local
          {spoil}
          barrier work_group local
          branch %takes_part b3 b5
        b3:
          {} = load %local align={size}
          store %global {} align={size}
          {} = load %global align={size}
          store %global {} align={size}
          %is_odd: i1 = truncate %b0
          branch %is_odd b5 b4
        b4:
          store %own_luck %luck align=4
          jump b5
        b5:
          return",
        if size == 8 { "add %wide 1:i64" } else { "truncate %wide" },
        values("a"),
        results("b"),
        values("b"),
        results("c"),
        values("c"),
    );
    let locals = format!("var0: local \"tile\" size={bytes} align=8\nvar1: private size=1\n");
    case(rng, &locals, &body, &format!("i8[1*{bytes}]"), "size=64")
}

/// One operation of a sub-group, which may be cut short, or an atomic update of one address.
pub fn meetings(seed: u64) -> (Kernel, Launch) {
    const OPERATIONS: [(&str, &str); 14] = [
        ("i32", "sub_group reduce add %i32 partial"),
        ("i32", "sub_group reduce umin %i32"),
        ("f32", "sub_group reduce max %f32 partial"),
        ("f64", "sub_group reduce min %f64 partial"),
        ("i32", "sub_group exclusive_scan add %i32 partial"),
        ("i32", "sub_group inclusive_scan max %i32 partial"),
        ("i32", "sub_group clustered_reduce add size=4 %i32 partial"),
        ("i32", "sub_group ballot %is_odd partial"),
        ("f64", "sub_group shuffle %f64 %beside partial"),
        ("i16", "sub_group shuffle %i16 %beside partial"),
        ("i32", "sub_group shuffle %i32 %lane partial"),
        ("i32", "atomic add %counter %i32"),
        ("i32", "atomic add %tile %i32"),
        ("i32", "atomic max %tile %i32"),
    ];
    let (rng, (ty, operation)) = (&mut Rng::with_seed(seed), OPERATIONS[seed as usize % OPERATIONS.len()]);
    // What a lane gets from an idle one is undefined.
    let condition = if operation.contains("%beside") { "%both_take_part" } else { "%takes_part" };
    let body = format!(
        "%tile: ptr = address var0
          store %tile 3:i32 align=4
          barrier work_group local
          %counter: ptr = offset %out 512:i64
          %i32: i32 = sub %luck 9:i32
          %i16: i16 = truncate %i32
          %is_odd: i1 = truncate %i32
          %f32: f32 = signed_to_float %i32
          %f64: f64 = signed_to_float %i32
          %lane: i32 = sub_group_local_id
          %beside: i32 = xor %lane 1:i32
          %pair: i64 = and %own -8:i64
          %pair_at: ptr = offset %lucks %pair
          %pair_luck: i32 = load %pair_at align=4
          %both_take_part: i1 = ult %pair_luck 9:i32
          branch {condition} b1 b2
        b1:
          %result: {ty} = {operation}
          %bytes: i64 = mul %id 8:i64
          %at: ptr = offset %out %bytes
          store %at %result align=8
          jump b2
        b2:
          return"
    );
    let geometry = format!("size={} sub_group={}", pick(rng, &[64, 64, 44, 6]), pick(rng, &[8, 16, 32]));
    case(rng, "var0: local \"tile\" size=4 align=4\n", &body, "i64[1*65]", &geometry)
}
