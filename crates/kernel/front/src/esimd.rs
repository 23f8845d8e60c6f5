//! The `llvm.genx` intrinsics that DPC++ lowers ESIMD to, by name.

use ir::{AtomicKind, Binary, Combine, Math, Order};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operation {
    ReadRegion,
    WriteRegion,
    Lanewise(Lanewise),
    /// Whether any or all of a mask's lanes are set.
    ReduceMask(Binary),
    DotOfFour,
    Dpas {
        accumulates: bool,
        /// Two threads have half of A each.
        paired: bool,
    },
    /// The pointer that a kernel's buffer or image stands for.
    SurfacePointer,
    /// Converts such a pointer to 32 bits. It has no name.
    SurfaceIndex,
    /// The offset is in units of 16 bytes, unless it counts bytes.
    SurfaceBlock {
        stores: bool,
        counts_bytes: bool,
    },
    MediaBlock {
        stores: bool,
    },
    WholeVariable {
        stores: bool,
    },
    Message(Message),
    Block2d {
        stores: bool,
        described: bool,
        transposed: bool,
        packed: bool,
    },
    Fence,
    ScopedFence,
    Barrier,
    SplitBarrier,
    NamedArrive,
    NamedWait,
    SizeLocalMemory,
    /// Turns a pointer to local memory, which may be an offset in disguise, into an address. It has no name.
    LocalPointer,
    /// Prefetches and scheduling hints.
    Hint,
}

/// Signs are those of the result and then of the operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Lanewise {
    Math(Math),
    Binary(Binary),
    Abs,
    Inverse,
    Fraction,
    ClampToUnit,
    Saturate { to_signed: bool, from_signed: bool },
    ShiftLeft { to_signed: bool, from_signed: bool, saturate: bool },
    DotOfBytes { to_signed: bool, from_signed: bool, saturate: bool },
    Rotate { left: bool },
    MultiplyHigh { signed: bool },
    Unary(ir::Unary),
    FirstBitLow,
    FirstBitHigh { signed: bool },
    InsertField,
    ExtractField { signed: bool },
    TruthTable,
    Bfloat16,
    TensorFloat,
    StochasticRound,
}

/// An access with an address for each lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Message {
    Svm {
        stores: bool,
        channels: bool,
    },
    Surface {
        stores: bool,
        channels: bool,
    },
    Atomic {
        on_surface: bool,
        update: Update,
    },
    /// Takes pointers, a mask and the data. It has no name.
    Masked {
        local: bool,
    },
    LscLoad(Addressing),
    LscStore(Addressing),
    LscAtomic(Addressing),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Addressing {
    Flat,
    Local,
    Surface,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Update {
    Plain(AtomicKind),
    Step(i8),
    Subtract,
    /// A compare-exchange that takes the expected value first.
    ExpectedFirst,
}

impl Update {
    fn named(name: &str) -> Option<Update> {
        let combine = |combine| Update::Plain(AtomicKind::Update(combine));
        Some(match name {
            "inc" => Update::Step(1),
            "dec" => Update::Step(-1),
            "load" => Update::Plain(AtomicKind::Load),
            "xchg" => Update::Plain(AtomicKind::Exchange),
            "add" | "fadd" => combine(Combine::Add),
            "sub" | "fsub" => Update::Subtract,
            "imin" | "fmin" => combine(Combine::Min),
            "imax" | "fmax" => combine(Combine::Max),
            "min" => combine(Combine::UMin),
            "max" => combine(Combine::UMax),
            "cmpxchg" => Update::Plain(AtomicKind::CompareExchange(Order::Relaxed)),
            "fcmpwr" => Update::ExpectedFirst,
            "and" => combine(Combine::And),
            "or" => combine(Combine::Or),
            "xor" => combine(Combine::Xor),
            _ => return None,
        })
    }

    /// From the sub-opcode of an LSC message.
    pub fn numbered(number: i64) -> Option<Update> {
        const FROM_8: &str = "inc dec load xchg add sub imin imax min max fcmpwr fadd fsub fmin fmax fcmpwr and or xor";
        Update::named(FROM_8.split(' ').nth(usize::try_from(number - 8).ok()?)?)
    }
}

/// Whether a part of a name is a type, such as `v16i32`.
fn is_type(part: &str) -> bool {
    let element = part.strip_prefix('v').map_or(part, |rest| rest.trim_start_matches(|c: char| c.is_ascii_digit()));
    element.strip_prefix(['i', 'f', 'p']).is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
}

fn lanewise(parts: &[&str]) -> Option<Lanewise> {
    use Lanewise as L;
    let sign = |position: usize| parts[0].as_bytes()[position] == b's';
    let saturate = parts.last() == Some(&"sat");
    Some(match parts {
        ["absf"] => L::Math(Math::Fabs),
        ["absi"] => L::Abs,
        ["fmax"] => L::Math(Math::Fmax),
        ["fmin"] => L::Math(Math::Fmin),
        ["rndd"] => L::Math(Math::Floor),
        ["rndu"] => L::Math(Math::Ceil),
        ["rnde"] => L::Math(Math::Rint),
        ["rndz"] => L::Math(Math::Trunc),
        ["log"] => L::Math(Math::Log2),
        ["exp"] => L::Math(Math::Exp2),
        ["sqrt"] | ["ieee", "sqrt"] => L::Math(Math::Sqrt),
        ["rsqrt"] => L::Math(Math::Rsqrt),
        ["sin"] => L::Math(Math::Sin),
        ["cos"] => L::Math(Math::Cos),
        ["pow"] => L::Math(Math::Pow),
        ["ieee", "div"] => L::Binary(Binary::FDiv),
        ["smax"] => L::Binary(Binary::SMax),
        ["smin"] => L::Binary(Binary::SMin),
        ["umax"] => L::Binary(Binary::UMax),
        ["umin"] => L::Binary(Binary::UMin),
        ["inv"] => L::Inverse,
        ["frc"] => L::Fraction,
        ["sat"] => L::ClampToUnit,
        [name @ ("fptosi" | "fptoui"), "sat"] => L::Saturate { to_signed: *name == "fptosi", from_signed: true },
        ["sstrunc" | "sutrunc" | "ustrunc" | "uutrunc", "sat"] => {
            L::Saturate { to_signed: sign(0), from_signed: sign(1) }
        }
        ["ssshl" | "sushl" | "usshl" | "uushl", ..] => {
            L::ShiftLeft { to_signed: sign(0), from_signed: sign(1), saturate }
        }
        ["ssdp4a" | "sudp4a" | "usdp4a" | "uudp4a", ..] => {
            L::DotOfBytes { to_signed: sign(0), from_signed: sign(1), saturate }
        }
        [name @ ("rol" | "ror")] => L::Rotate { left: *name == "rol" },
        ["smulh" | "umulh"] => L::MultiplyHigh { signed: sign(0) },
        ["cbit"] => L::Unary(ir::Unary::PopCount),
        ["lzd"] => L::Unary(ir::Unary::LeadingZeros),
        ["bfrev"] => L::Unary(ir::Unary::BitReverse),
        ["fbl"] => L::FirstBitLow,
        ["sfbh" | "ufbh"] => L::FirstBitHigh { signed: sign(0) },
        ["bfi"] => L::InsertField,
        ["sbfe" | "ubfe"] => L::ExtractField { signed: sign(0) },
        ["bfn"] => L::TruthTable,
        ["bf", "cvt"] => L::Bfloat16,
        ["tf32", "cvt"] => L::TensorFloat,
        ["srnd"] => L::StochasticRound,
        _ => return None,
    })
}

fn message(parts: &[&str]) -> Option<Message> {
    let has = |part: &str| parts.contains(&part);
    let (stores, channels) = (has("scatter") || has("scatter4"), has("gather4") || has("scatter4"));
    let addressing = [("stateless", Addressing::Flat), ("slm", Addressing::Local), ("bti", Addressing::Surface)];
    let addressing = addressing.into_iter().find_map(|(name, addressing)| has(name).then_some(addressing));
    Some(match parts {
        ["svm", "gather" | "scatter"] | ["svm", "gather4" | "scatter4", "scaled"] => Message::Svm { stores, channels },
        ["gather" | "gather4", "masked", "scaled2"] | ["scatter" | "scatter4", "scaled"] => {
            Message::Surface { stores, channels }
        }
        ["svm" | "dword", "atomic", name] => Message::Atomic { on_surface: has("dword"), update: Update::named(name)? },
        ["lsc", "load", _] | ["lsc", "load", "merge", _] => Message::LscLoad(addressing?),
        ["lsc", "store", _] => Message::LscStore(addressing?),
        ["lsc", "xatomic", _] => Message::LscAtomic(addressing?),
        _ => return None,
    })
}

impl Operation {
    pub fn named(name: &str) -> Option<Operation> {
        let parts: Vec<&str> = name.strip_prefix("llvm.genx.")?.split('.').take_while(|part| !is_type(part)).collect();
        let has = |part: &str| parts.contains(&part);
        Some(match parts[..] {
            [] => return None,
            ["rdregioni" | "rdregionf"] => Operation::ReadRegion,
            ["wrregioni" | "wrregionf"] => Operation::WriteRegion,
            ["any"] => Operation::ReduceMask(Binary::Or),
            ["all"] => Operation::ReduceMask(Binary::And),
            ["dp4"] => Operation::DotOfFour,
            ["dpas2" | "dpasw"] | ["dpas" | "dpasw", "nosrc0"] => {
                Operation::Dpas { accumulates: !has("nosrc0"), paired: has("dpasw") }
            }
            ["address", "convert", ..] => Operation::SurfacePointer,
            ["oword", "ld" | "st", ..] => Operation::SurfaceBlock { stores: has("st"), counts_bytes: has("unaligned") },
            ["media", "ld" | "st"] => Operation::MediaBlock { stores: has("st") },
            ["vload" | "vstore"] => Operation::WholeVariable { stores: has("vstore") },
            ["lsc", "load2d" | "store2d", "stateless"] | ["lsc", "load" | "store", "2d", "ugm", "desc", ..] => {
                Operation::Block2d {
                    stores: parts[1].starts_with("store"),
                    described: has("desc"),
                    transposed: has("transpose"),
                    packed: has("vnni"),
                }
            }
            ["fence"] => Operation::Fence,
            ["lsc", "fence"] => Operation::ScopedFence,
            ["barrier"] => Operation::Barrier,
            ["sbarrier"] => Operation::SplitBarrier,
            ["nbarrier", "arrive"] => Operation::NamedArrive,
            ["nbarrier"] => Operation::NamedWait,
            ["slm", "init"] => Operation::SizeLocalMemory,
            ["lsc", "prefetch" | "prefetch2d", ..] | ["dummy", "mov"] => Operation::Hint,
            _ => return lanewise(&parts).map(Operation::Lanewise).or_else(|| message(&parts).map(Operation::Message)),
        })
    }

    pub fn is_pure(self) -> bool {
        use Operation::*;
        matches!(self, ReadRegion | WriteRegion | Lanewise(_) | ReduceMask(_) | DotOfFour | Dpas { paired: false, .. })
            || matches!(self, LocalPointer | SurfacePointer | SurfaceIndex)
    }
}
