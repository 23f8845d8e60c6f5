//! What a work-group or a sub-group computes together, in OpenCL C's core and in Khronos's extensions.

use llvm::Value;
use spirv::{GroupOperation, Op, Scope};

use super::body::Body;
use crate::form::Intrinsic;

impl<'m> Body<'_, 'm> {
    pub(super) fn of_group(&mut self) -> Option<Value<'m>> {
        use Op::*;
        let (prefix, name) = self.function.name.split_once("_group_")?;
        let scope = match prefix {
            "work" => Scope::Workgroup,
            "sub" | "intel_sub" => Scope::Subgroup,
            _ => return None,
        };
        let (b, group) = (self.b, self.constant(scope));
        let mut arguments = [&[group], self.arguments].concat();
        let op = match name {
            "all" => GroupAll,
            "any" => GroupAny,
            "broadcast" => GroupBroadcast,
            "elect" => GroupNonUniformElect,
            "non_uniform_all" => GroupNonUniformAll,
            "non_uniform_any" => GroupNonUniformAny,
            "non_uniform_all_equal" => GroupNonUniformAllEqual,
            "non_uniform_broadcast" => GroupNonUniformBroadcast,
            "broadcast_first" => GroupNonUniformBroadcastFirst,
            "ballot" => GroupNonUniformBallot,
            "inverse_ballot" => GroupNonUniformInverseBallot,
            "ballot_bit_extract" => GroupNonUniformBallotBitExtract,
            "ballot_find_lsb" => GroupNonUniformBallotFindLSB,
            "ballot_find_msb" => GroupNonUniformBallotFindMSB,
            "shuffle" => GroupNonUniformShuffle,
            "shuffle_xor" => GroupNonUniformShuffleXor,
            "shuffle_up" => GroupNonUniformShuffleUp,
            "shuffle_down" => GroupNonUniformShuffleDown,
            "rotate" | "clustered_rotate" => GroupNonUniformRotateKHR,
            _ => return self.combining(name, arguments),
        };
        let votes = matches!(op, GroupAll | GroupAny | GroupNonUniformAll | GroupNonUniformAny);
        if votes || op == GroupNonUniformBallot {
            arguments[1] = b.ne(self.argument(0)?, 0);
        }
        if op == GroupBroadcast && arguments.len() > 3 {
            let ids = arguments.split_off(2);
            let none = b.number(ir::Type::I64).vector(ids.len() as u32).zero();
            arguments.push(ids.into_iter().enumerate().fold(none, |ids, (axis, id)| b.with_lane(ids, axis, id)));
        }
        let gives_truth = votes
            || matches!(op, GroupNonUniformElect | GroupNonUniformAllEqual)
            || matches!(op, GroupNonUniformInverseBallot | GroupNonUniformBallotBitExtract);
        if gives_truth { self.truth(Intrinsic::Core(op), &arguments) } else { Some(self.core(op, &arguments)) }
    }

    /// Calls an intrinsic whose result is a boolean, where the function's is an integer.
    fn truth(&mut self, intrinsic: Intrinsic, arguments: &[Value<'m>]) -> Option<Value<'m>> {
        let holds = self.call(intrinsic, self.b.number(ir::Type::BOOL), arguments);
        Some(self.b.resize(holds, self.result.scalar()?))
    }

    /// Reductions and scans.
    fn combining(&mut self, name: &str, mut arguments: Vec<Value<'m>>) -> Option<Value<'m>> {
        use GroupOperation::*;
        use Op::*;
        let counts = [
            ("ballot_bit_count", Reduce),
            ("ballot_inclusive_scan", InclusiveScan),
            ("ballot_exclusive_scan", ExclusiveScan),
        ];
        if let Some((_, operation)) = counts.into_iter().find(|(known, _)| *known == name) {
            return Some(self.call(
                Intrinsic::Group(GroupNonUniformBallotBitCount, operation),
                self.result,
                &arguments,
            ));
        }
        let is_uniform = !name.starts_with("non_uniform_") && !name.starts_with("clustered_");
        let name = name.trim_start_matches("non_uniform_");
        let operations = [
            ("reduce_", Reduce),
            ("scan_inclusive_", InclusiveScan),
            ("scan_exclusive_", ExclusiveScan),
            ("clustered_reduce_", ClusteredReduce),
        ];
        let (combine, operation) =
            operations.into_iter().find_map(|(start, operation)| Some((name.strip_prefix(start)?, operation)))?;
        let op = self.by_type(match (combine.trim_start_matches("logical_"), is_uniform) {
            ("add", true) => [GroupFAdd, GroupIAdd, GroupIAdd],
            ("min", true) => [GroupFMin, GroupSMin, GroupUMin],
            ("max", true) => [GroupFMax, GroupSMax, GroupUMax],
            ("add", false) => [GroupNonUniformFAdd, GroupNonUniformIAdd, GroupNonUniformIAdd],
            ("mul", false) => [GroupNonUniformFMul, GroupNonUniformIMul, GroupNonUniformIMul],
            ("min", false) => [GroupNonUniformFMin, GroupNonUniformSMin, GroupNonUniformUMin],
            ("max", false) => [GroupNonUniformFMax, GroupNonUniformSMax, GroupNonUniformUMax],
            ("and", false) => [GroupNonUniformBitwiseAnd; 3],
            ("or", false) => [GroupNonUniformBitwiseOr; 3],
            ("xor", false) => [GroupNonUniformBitwiseXor; 3],
            _ => return None,
        });
        if combine.starts_with("logical_") {
            arguments[1] = self.b.ne(self.argument(0)?, 0);
            return self.truth(Intrinsic::Group(op, operation), &arguments);
        }
        Some(self.call(Intrinsic::Group(op, operation), self.result, &arguments))
    }
}
