//! The lines, branches and functions of the user's kernel code, and the blocks that stand for them.
//!
//! A [`Map`] is read from a module as its compiler left it, before anything is inlined or folded, so code that cannot
//! run is listed too. The front end puts a mark wherever the map has points. The launcher reads the same map for
//! kernels that no process has built, which is why this needs no LLVM.
//!
//! A point counts a work-item once, however often and in whichever copy of its code that runs it. So every block that
//! has any code of a line or a function stands for it, inlined calls included. In optimised code the points are those
//! of the instructions that are left. A line counts where its effects and branches are, and one that has none wherever
//! the compiler has moved it.

#![forbid(unsafe_code)]

mod from_spirv;

use std::hash::Hash;
use std::rc::Rc;
use std::sync::Arc;

use protocol::coverage::{Point, Subject};
use rustc_hash::{FxHashMap, FxHashSet};

/// The points of a program.
#[derive(Default)]
pub struct Map {
    /// A point's number is its position here.
    pub points: Vec<Point>,
    /// Sets of points that are run together, by their numbers.
    pub stretches: Vec<Vec<u32>>,
    numbers: FxHashMap<Point, u32>,
}

/// What a reader knows of a block. `P` stands for a place in the source with the calls that it is inlined into.
pub struct Outline<P> {
    /// Of its instructions that stay where they are meant to run, without phis and a plain jump.
    pub code: Vec<P>,
    /// Of those that have no effect, which an optimiser may have moved out of their branch.
    pub movable: Vec<P>,
    /// Of its terminator.
    pub exit: Option<P>,
    /// How many different blocks that can lead to.
    pub successors: usize,
}

/// The stretches of a block.
#[derive(Clone, Debug, Default)]
pub struct Marks {
    /// What a work-item runs that enters it.
    pub start: Option<u32>,
    /// For each different successor in turn, if it ends in a branch of the user's.
    pub arms: Vec<u32>,
}

/// A place in the user's code.
#[derive(Clone)]
pub struct Frame {
    /// Its own point, as a line.
    pub line: Point,
    /// Zero if it is not known.
    pub column: u32,
    /// The function that it is in, if that is known.
    pub function: Option<Point>,
    /// Whether it is a call that the code was inlined at.
    pub is_call: bool,
}

impl<P> Default for Outline<P> {
    fn default() -> Self {
        Outline { code: Vec::new(), movable: Vec::new(), exit: None, successors: 0 }
    }
}

/// Whether a source file is counted, as far as its path tells. The launcher also knows the user's `--library`.
pub fn is_counted(path: &str) -> bool {
    !path.is_empty() && quirks::is_users_source(path) && !quirks::is_system_source(path)
}

/// The point of a line, unless that is no line in particular.
pub fn line_of(file: Arc<str>, line: u32) -> Option<Point> {
    (line > 0).then_some(Point { file, line, subject: Subject::Line })
}

impl Map {
    /// Adds the blocks of one function, and gives the marks of each.
    pub fn add<P: Copy + Eq + Hash>(
        &mut self,
        blocks: &[Outline<P>],
        mut frames: impl FnMut(P) -> Vec<Frame>,
    ) -> Vec<Marks> {
        let mut known: FxHashMap<P, Rc<[Frame]>> = FxHashMap::default();
        let mut frames = |place: P| known.entry(place).or_insert_with(|| frames(place).into()).clone();
        let mut of_code = Vec::new();
        for block in blocks {
            let places = block.code.iter().copied().chain(block.exit.filter(|_| block.successors != 1));
            of_code.push(Vec::from_iter(places.flat_map(|place| self.points_of(&frames(place)))));
        }
        let is_anchored = FxHashSet::from_iter(of_code.iter().flatten().copied());
        for (block, points) in blocks.iter().zip(&mut of_code) {
            let others = block.movable.iter().flat_map(|place| self.points_of(&frames(*place)));
            points.extend(others.filter(|point| !is_anchored.contains(point)));
        }
        // A jump is all there is of a `break`, but it also stands at the brace of an `} else if`.
        let has_code = FxHashSet::from_iter(of_code.iter().flatten().copied());
        let (mut ordinals, mut marks) = (FxHashMap::default(), Vec::new());
        for (block, mut points) in blocks.iter().zip(of_code) {
            let (exit, mut arms) = (block.exit.map(&mut frames).unwrap_or_default(), Vec::new());
            if block.successors == 1 {
                points.extend(self.points_of(&exit).into_iter().filter(|point| !has_code.contains(point)));
            } else if let Some(&Frame { ref line, column, is_call: false, .. }) = exit.first() {
                let ordinal = *ordinals.entry(block.exit).and_modify(|ordinal| *ordinal += 1).or_insert(0);
                for arm in 0..block.successors as u32 {
                    let point = self.number(&Point { subject: Subject::Arm { column, ordinal, arm }, ..line.clone() });
                    arms.extend(self.stretch(vec![point]));
                }
            }
            marks.push(Marks { start: self.stretch(points), arms });
        }
        marks
    }

    /// The first line of a function counts with it.
    fn points_of(&mut self, frames: &[Frame]) -> Vec<u32> {
        let mut numbers = Vec::new();
        for Frame { line, function, .. } in frames {
            numbers.push(self.number(line));
            if let Some(function) = function {
                numbers.push(self.number(function));
                numbers.push(self.number(&Point { subject: Subject::Line, ..function.clone() }));
            }
        }
        numbers
    }

    fn number(&mut self, point: &Point) -> u32 {
        self.numbers.get(point).copied().unwrap_or_else(|| {
            self.numbers.insert(point.clone(), self.points.len() as u32);
            self.points.push(point.clone());
            self.points.len() as u32 - 1
        })
    }

    fn stretch(&mut self, mut points: Vec<u32>) -> Option<u32> {
        points.sort_unstable();
        points.dedup();
        (!points.is_empty()).then(|| self.stretches.push(points)).map(|()| self.stretches.len() as u32 - 1)
    }
}
