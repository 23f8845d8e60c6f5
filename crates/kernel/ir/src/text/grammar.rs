//! The spelling of every operation, and of the entries of a kernel's tables.

use super::syntax::{Parser, Printer, Syntax, syntax};
use crate::image::Step;
use crate::{
    Access, AccessKind, Atomic, AtomicKind, Binary, BlockId, Builtin, Callee, Cast, Collective, CollectiveKind,
    Combine, Compare, Fence, FunctionId, Global, GlobalId, Holds, Location, LocationId, Math, Op, Order, Parameter,
    ParameterKind, Probe, Relocation, Root, Scope, Service, Site, SiteKind, Source, Space, StridedArray, Symbol,
    Terminator, Type, Unary, Use, Value, Variable, VariableId,
};

macro_rules! words {
    ($($ty:ty)*) => {$(
        impl Syntax for $ty {
            fn print(&self, printer: &mut Printer) {
                printer.token(&self.to_string());
            }

            fn parse(parser: &mut Parser) -> Option<Self> {
                parser.take(|word| word.parse().ok())
            }
        }
    )*};
}

words!(u8 u32 u64 i64 Type Space Unary Binary Compare Cast Math Scope Order Combine Step Use ParameterKind Holds);

macro_rules! numbered {
    ($($ty:ident $prefix:literal)*) => {$(
        impl Syntax for $ty {
            fn print(&self, printer: &mut Printer) {
                printer.token(&format!("{}{}", $prefix, self.0));
            }

            fn parse(parser: &mut Parser) -> Option<Self> {
                parser.take(|word| word.strip_prefix($prefix)?.parse().ok()).map($ty)
            }
        }
    )*};
}

numbered!(BlockId "b" FunctionId "fn" VariableId "var" GlobalId "g" LocationId "@");

syntax! { Op:
    [Op::Constant(bits)] { "const" bits }
    [Op::Undefined(variable)] { "undefined" variable }
    [Op::Symbol(symbol)] { "address" symbol }
    [Op::Builtin(builtin)] { builtin }
    [Op::Argument(offset)] { "argument" offset }
    [Op::Unary(kind, a)] { kind a }
    [Op::Binary(kind, a, b)] { kind a b }
    [Op::Compare(kind, a, b)] { kind a b }
    [Op::Cast(kind, a)] { kind a }
    [Op::Select(condition, a, b)] { "select" condition a b }
    [Op::Offset(pointer, bytes)] { "offset" pointer bytes }
    [Op::InSpace(space, pointer)] { "in_space" space pointer }
    [Op::Math(function, operands)] { function operands }
    [Op::Load { address, align, volatile }] { "load" address (align = 1) (volatile = false) }
    [Op::Store { address, values, align, volatile }] { "store" address values (align = 1) (volatile = false) }
    [Op::Copy { to, from, bytes, align }] { "copy" to from bytes (align = 1) }
    [Op::Fill { to, byte, bytes, align }] { "fill" to byte bytes (align = 1) }
    [Op::Declare(variable)] { "declare" variable }
    [Op::Atomic(Atomic { kind, address, operands, order, scope })] {
        "atomic" kind address operands (order = Order::Relaxed) (scope = Scope::Device)
    }
    [Op::Fence(fence)] { "fence" fence }
    [Op::Barrier { group, fence }] { "barrier" group fence }
    [Op::Collective(Collective { kind, group, partial, orders, value, source })] {
        group kind value source (partial = false) (orders = true)
    }
    [Op::Service(service, operands)] { service operands }
    [Op::Probe(probe, operands)] { "probe" probe operands }
    [Op::Call(callee, arguments)] { "call" callee arguments }
    [Op::Site(site, operands)] { "site" site operands }
}

syntax! { Terminator:
    [Terminator::Jump(target)] { "jump" target }
    [Terminator::Branch { condition, then, otherwise }] { "branch" condition then otherwise }
    [Terminator::Return(values)] { "return" values }
    [Terminator::Unreachable] { "unreachable" }
}

syntax! { Symbol:
    [Symbol::Arguments] { "arguments" }
    [Symbol::Variable(variable)] { variable }
    [Symbol::Global(global)] { global }
}

syntax! { Builtin:
    [Builtin::GlobalId(axis)] { "global_id" axis }
    [Builtin::GlobalSize(axis)] { "global_size" axis }
    [Builtin::GlobalOffset(axis)] { "global_offset" axis }
    [Builtin::LocalId(axis)] { "local_id" axis }
    [Builtin::LocalSize(axis)] { "local_size" axis }
    [Builtin::FullLocalSize(axis)] { "full_local_size" axis }
    [Builtin::GroupId(axis)] { "group_id" axis }
    [Builtin::GroupCount(axis)] { "group_count" axis }
    [Builtin::Dimensions] { "dimensions" }
    [Builtin::SubGroupId] { "sub_group_id" }
    [Builtin::SubGroupLocalId] { "sub_group_local_id" }
    [Builtin::SubGroupSize] { "sub_group_size" }
    [Builtin::SubGroupMaxSize] { "sub_group_max_size" }
    [Builtin::SubGroupCount] { "sub_group_count" }
}

syntax! { AtomicKind:
    [AtomicKind::Load] { "load" }
    [AtomicKind::Store] { "store" }
    [AtomicKind::Exchange] { "exchange" }
    [AtomicKind::CompareExchange(failure)] { "compare_exchange" (failure = Order::Relaxed) }
    [AtomicKind::Update(combine)] { combine }
}

syntax! { CollectiveKind:
    [CollectiveKind::Reduce(combine)] { "reduce" combine }
    [CollectiveKind::ClusteredReduce(combine, size)] { "clustered_reduce" combine (size) }
    [CollectiveKind::InclusiveScan(combine)] { "inclusive_scan" combine }
    [CollectiveKind::ExclusiveScan(combine)] { "exclusive_scan" combine }
    [CollectiveKind::Shuffle] { "shuffle" }
    [CollectiveKind::First] { "first" }
    [CollectiveKind::Ballot] { "ballot" }
}

syntax! { Service:
    [Service::Print] { "print" }
    [Service::Image(step)] { "image" step }
    [Service::Clock] { "clock" }
}

syntax! { Callee:
    [Callee::Direct(function)] { function }
    [Callee::Indirect(pointer)] { pointer }
}

syntax! { Fence:
    [Fence { order, scope, local, global }] {
        (order = Order::AcquireRelease) (scope = Scope::WorkGroup) (local = false) (global = false)
    }
}

syntax! { Probe: [Probe { rule, aborts }] { rule (aborts = false) } }

syntax! { (BlockId, Value): [(from, value)] { from ":" value } }

syntax! { Parameter: [Parameter { name, kind, offset, size }] { kind name (offset) (size = 8) } }

syntax! { (u32, String): [(offset, name)] { name (offset) } }

syntax! { StridedArray:
    [StridedArray { pointer, stride, end, is_accessor }] { (pointer) (stride) (end) (is_accessor = false) }
}

syntax! { Variable:
    [Variable { name, space, size, align, declared, written_by_all, holds }] {
        space name (size) (align = 8) (written_by_all = false) (holds = Holds::Bytes) declared
    }
}

syntax! { Global:
    [Global { key, name, read_only, size, align, initial, relocations, declared }] {
        key name (size) (align = 8) (read_only = false) (initial = Vec::new()) (relocations = Vec::new()) declared
    }
}

syntax! { Relocation: [Relocation { offset, pointee }] { offset ":" pointee } }

syntax! { Location:
    [Location { function, file, line, column, inlined_at }] { function file line column (inlined_at = None) }
}

syntax! { Access:
    [Access { kind, roots, element, count, align, location, may_spin, seeds_exchange, has_witnesses, is_witness }] {
        kind element (count = 1) (align = 1) (roots) (may_spin = false) (seeds_exchange = false)
        (has_witnesses = false) (is_witness = false) location
    }
}

syntax! { AccessKind:
    [AccessKind::Read] { "read" }
    [AccessKind::Write] { "write" }
    [AccessKind::Atomic { kind, order, scope }] { "atomic" kind (order = Order::Relaxed) (scope = Scope::Device) }
}

syntax! { Root:
    [Root::Argument(offset)] { "argument" offset }
    [Root::ArgumentBlock] { "arguments" }
    [Root::Local(variable)] { "local" variable }
    [Root::Private(variable)] { "private" variable }
    [Root::Unknown] { "unknown" }
}

syntax! { Site: [Site { kind, location, tracked, sources }] { kind (tracked = false) (sources = Vec::new()) location } }

syntax! { SiteKind:
    [SiteKind::Load(access)] { "load" (access) }
    [SiteKind::Store(access)] { "store" (access) }
    [SiteKind::Atomic(access)] { "atomic" (access) }
    [SiteKind::Copy { to, from }] { "copy" (to) (from) }
    [SiteKind::Fill(access)] { "fill" (access) }
    [SiteKind::Declare(variable)] { "declare" variable }
    [SiteKind::Fence(fence)] { "fence" fence }
    [SiteKind::Barrier { group, fence }] { "barrier" group fence }
    [SiteKind::Collective { kind, group, partial, orders, ty }] { group kind ty (partial = false) (orders = true) }
    [SiteKind::Service { service, operands }] { service operands }
    [SiteKind::Probe { probe, operands }] { "probe" probe operands }
    [SiteKind::Undefined { operands }] { "undefined" operands }
    [SiteKind::Unwritten(usage)] { "unwritten" usage }
    [SiteKind::Loop] { "loop" }
    [SiteKind::Idle] { "idle" }
    [SiteKind::Progress(group)] { "progress" group }
    [SiteKind::Mark { shift, cells, once }] { "mark" (shift) (cells) (once = false) }
    [SiteKind::Visit { counter, once }] { "visit" (counter) (once = false) }
    [SiteKind::Sample { gauge, has_address }] { "sample" (gauge) (has_address = false) }
    [SiteKind::Enter(function)] { "enter" function }
    [SiteKind::Leave] { "leave" }
}

syntax! { Source:
    [Source::Variable(variable)] { variable }
    [Source::Load(access)] { (access) }
}

/// One line of the text. The values that an instruction or a phi defines come before it.
#[derive(Clone)]
pub enum Line {
    Kernel {
        name: String,
        argument_bytes: u32,
        global_addresses: Option<u32>,
        group_size: Option<[u32; 3]>,
        sub_group_size: Option<u32>,
        large_registers: bool,
        matrix_units: bool,
        blocks_2d: bool,
    },
    Parameter(Parameter),
    PointerName((u32, String)),
    StridedArray(StridedArray),
    Variable(VariableId, Variable),
    Global(GlobalId, Global),
    Location(LocationId, Location),
    Access(u32, Access),
    Site(u32, Site),
    Function {
        id: FunctionId,
        name: Option<String>,
        parameters: Vec<(Value, Type)>,
        returns: Vec<Type>,
        frame: Vec<VariableId>,
        address: u32,
    },
    Label(BlockId),
    Phi(Vec<(BlockId, Value)>),
    Terminator(Terminator, Option<LocationId>),
    Instruction {
        op: Op,
        nsw: bool,
        location: Option<LocationId>,
    },
}

syntax! { Line:
    [Line::Kernel {
        name, argument_bytes, global_addresses, group_size, sub_group_size, large_registers, matrix_units, blocks_2d
    }] {
        "kernel" name (argument_bytes = 0) (global_addresses = None) (group_size = None) (sub_group_size = None)
        (large_registers = false) (matrix_units = false) (blocks_2d = false)
    }
    [Line::Parameter(parameter)] { "parameter" parameter }
    [Line::PointerName(name)] { "pointer_name" name }
    [Line::StridedArray(array)] { "strided_array" array }
    [Line::Variable(id, variable)] { id ":" variable }
    [Line::Global(id, global)] { id ":" global }
    [Line::Location(id, location)] { id ":" location }
    [Line::Access(id, access)] { "access" id ":" access }
    [Line::Site(id, site)] { "site" id ":" site }
    [Line::Function { id, name, parameters, returns, frame, address }] {
        "function" id name parameters (returns = Vec::new()) (frame = Vec::new()) (address = 0)
    }
    [Line::Label(block)] { block ":" }
    [Line::Phi(incoming)] { "phi" incoming }
    [Line::Terminator(terminator, location)] { terminator location }
    [Line::Instruction { op, nsw, location }] { op (nsw = false) location }
}
