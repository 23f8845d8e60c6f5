//! The numbers by which the device knows scopes, operations and accesses.

use ir::{Access, AccessId, AccessKind, AtomicKind, Combine, Scope, Type};

use crate::abi;

pub fn of_scope(scope: Scope) -> u32 {
    match scope {
        Scope::WorkItem => abi::WORK_ITEM,
        Scope::SubGroup => abi::SUB_GROUP,
        Scope::WorkGroup => abi::WORK_GROUP,
        Scope::Device => abi::DEVICE,
        Scope::System => abi::SYSTEM,
    }
}

/// The scope that the device knows by that number.
pub fn scope_of(code: u32) -> Scope {
    let narrower = [Scope::WorkItem, Scope::SubGroup, Scope::WorkGroup, Scope::Device];
    narrower.into_iter().find(|scope| of_scope(*scope) == code).unwrap_or(Scope::System)
}

pub fn of_type(ty: Type) -> u32 {
    ty.bytes() | if ty.is_float() { abi::FLOAT } else { 0 }
}

pub fn of_combine(combine: Combine) -> u32 {
    match combine {
        Combine::Add => abi::ADD,
        Combine::Mul => abi::MUL,
        Combine::Min => abi::MIN,
        Combine::Max => abi::MAX,
        Combine::UMin => abi::UMIN,
        Combine::UMax => abi::UMAX,
        Combine::And => abi::AND,
        Combine::Or => abi::OR,
        Combine::Xor => abi::XOR,
    }
}

pub fn of_atomic(kind: AtomicKind) -> u32 {
    match kind {
        AtomicKind::Load => abi::LOAD,
        AtomicKind::Store => abi::STORE,
        AtomicKind::Exchange => abi::EXCHANGE,
        AtomicKind::CompareExchange(_) => abi::COMPARE_EXCHANGE,
        AtomicKind::Update(combine) => of_combine(combine),
    }
}

pub fn class_of(access: &Access) -> u32 {
    match (access.atomic_scope().is_some(), access.writes()) {
        (false, true) => abi::WRITE,
        (false, false) => abi::READ,
        (true, true) => abi::ATOMIC_WRITE,
        (true, false) => abi::ATOMIC_READ,
    }
}

/// As in [`abi::Region::classes`]. A compare-exchange that fails is a read.
pub fn classes_of(access: &Access) -> u32 {
    let may_fail = matches!(access.kind, AccessKind::Atomic { kind: AtomicKind::CompareExchange(_), .. });
    1 << class_of(access) | u32::from(may_fail) << abi::ATOMIC_READ
}

/// An access at a site.
#[derive(Clone, Copy)]
pub struct Use<'a> {
    pub site: u32,
    pub id: AccessId,
    pub access: &'a Access,
    pub class: u32,
    pub is_source: bool,
    pub races: bool,
}

impl Use<'_> {
    /// All of it in one word, as the device's routines take it.
    pub fn code(&self) -> u64 {
        let fields = [
            (self.site, 0),
            (self.id, abi::ACCESS_SHIFT),
            (self.access.align.ilog2(), abi::ALIGN_SHIFT),
            (self.access.granule().ilog2(), abi::GRANULE_SHIFT),
            (self.class, abi::CLASS_SHIFT),
            (self.access.atomic_scope().map_or(0, of_scope), abi::SCOPE_SHIFT),
            (self.is_source.into(), abi::SOURCE_SHIFT),
            (self.races.into(), abi::RACES_SHIFT),
        ];
        fields.into_iter().map(|(value, shift)| u64::from(value) << shift).sum()
    }
}
