//! The memory model written as plainly as possible: a graph of all events, searched for each pair of accesses.

use std::collections::BTreeSet;

use ir::{Order, Scope, Space};

#[derive(Clone, Copy, Debug)]
pub enum Action {
    Access {
        space: Space,
        first: u32,
        bytes: u32,
        writes: bool,
        atomic: Option<(Order, Scope)>,
    },
    Fence(Order, Scope),
    /// The `number`th barrier of the kernel.
    Barrier {
        number: usize,
        group: Scope,
        /// Of its fence, which may reach beyond the group.
        scope: Scope,
        local: bool,
        global: bool,
    },
}

#[derive(Clone, Copy, Debug)]
pub struct Event {
    /// The global id.
    pub item: u32,
    pub line: u32,
    pub action: Action,
    /// For an atomic that reads: the event that wrote the value.
    pub reads_from: Option<usize>,
}

pub struct Model {
    pub group_size: u32,
    pub sub_group_size: u32,
    /// Each work-item's are in program order.
    pub events: Vec<Event>,
}

impl Model {
    fn distance(&self, a: usize, b: usize) -> Scope {
        let (a, b) = (self.events[a].item, self.events[b].item);
        match () {
            _ if a == b => Scope::WorkItem,
            _ if a / self.group_size != b / self.group_size => Scope::Device,
            _ if a % self.group_size / self.sub_group_size == b % self.group_size / self.sub_group_size => {
                Scope::SubGroup
            }
            _ => Scope::WorkGroup,
        }
    }

    /// The atomic itself if it has the order, and the fences that do on that side of it, each with its scope.
    fn ends(&self, atomic: usize, releasing: bool) -> Vec<(usize, Scope)> {
        let Action::Access { atomic: Some((order, own)), .. } = self.events[atomic].action else { return Vec::new() };
        let has = |order: Order| if releasing { order.releases() } else { order.acquires() };
        let side = if releasing { 0..atomic } else { atomic..self.events.len() };
        let fences =
            side.filter(|other| self.distance(atomic, *other) == Scope::WorkItem).filter_map(|other| {
                match self.events[other].action {
                    Action::Fence(order, scope) if has(order) => Some((other, scope.min(own))),
                    Action::Barrier { scope, local, global, .. } if local || global => Some((other, scope.min(own))),
                    _ => None,
                }
            });
        fences.chain(has(order).then_some((atomic, own))).collect()
    }

    fn edges(&self, space: Space) -> Vec<Vec<usize>> {
        let all = 0..self.events.len();
        let mut edges = vec![Vec::new(); all.len()];
        let next = |event: usize| (event + 1..all.end).find(|later| self.distance(event, *later) == Scope::WorkItem);
        for event in all.clone() {
            edges[event].extend(next(event));
            if let Action::Barrier { number, group, local, global, .. } = self.events[event].action
                && (if space == Space::Local { local } else { global })
            {
                let same = |other: &usize| matches!(self.events[*other].action, Action::Barrier { number: theirs, .. } if theirs == number);
                edges[event].extend(all.clone().filter(same).filter(|other| self.distance(event, *other) <= group));
            }
            // Every write here is a read-modify-write, so a release sequence is the whole chain.
            for write in std::iter::successors(self.events[event].reads_from, |write| self.events[*write].reads_from) {
                for (release, released_to) in self.ends(write, true) {
                    let acquires = self.ends(event, false).into_iter();
                    let linked = acquires.filter(|(_, scope)| self.distance(write, event) <= released_to.min(*scope));
                    edges[release].extend(linked.map(|(acquire, _)| acquire));
                }
            }
        }
        edges
    }

    /// The lines of each pair of accesses that race, the lower first.
    pub fn races(&self) -> BTreeSet<(u32, u32)> {
        let mut races = BTreeSet::new();
        for memory in [Space::Local, Space::Global] {
            let edges = self.edges(memory);
            let after: Vec<Vec<bool>> = (0..edges.len()).map(|event| reachable(&edges, event)).collect();
            for (a, after_a) in after.iter().enumerate() {
                for b in (0..a).filter(|b| self.conflict(a, *b, memory) && !after_a[*b] && !after[*b][a]) {
                    let (first, second) = (self.events[a].line, self.events[b].line);
                    races.insert((first.min(second), first.max(second)));
                }
            }
        }
        races
    }

    fn conflict(&self, a: usize, b: usize, memory: Space) -> bool {
        let describe = |event: usize| match self.events[event].action {
            Action::Access { space, first, bytes, writes, atomic } if space == memory => {
                Some((first..first + bytes, writes, atomic))
            }
            _ => None,
        };
        let (Some((ours, we_write, we_are)), Some((theirs, they_write, they_are))) = (describe(a), describe(b)) else {
            return false;
        };
        let distance = self.distance(a, b);
        let include_each_other =
            [we_are, they_are].iter().all(|atomic| atomic.is_some_and(|(_, scope)| scope >= distance));
        let same_memory = memory == Space::Global || distance < Scope::Device;
        same_memory
            && ours.start < theirs.end
            && theirs.start < ours.end
            && (we_write || they_write)
            && !include_each_other
    }
}

fn reachable(edges: &[Vec<usize>], start: usize) -> Vec<bool> {
    let (mut seen, mut waiting) = (vec![false; edges.len()], vec![start]);
    while let Some(event) = waiting.pop() {
        waiting.extend(edges[event].iter().filter(|next| !std::mem::replace(&mut seen[**next], true)));
    }
    seen
}
