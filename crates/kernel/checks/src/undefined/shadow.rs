//! What goes along with a value that may be undefined.

use ir::{Binary, Builder, Value};
use smallvec::SmallVec;

#[derive(Clone)]
pub struct Shadow {
    /// Whether it is undefined. The rest means nothing if it is not.
    pub flag: Value,
    /// The tag, and the operands of its mark. All shadows of a function that can meet have the same types here.
    pub words: SmallVec<[Value; 4]>,
}

impl Shadow {
    /// Of a value that depends on both. The first is blamed where both are undefined.
    pub fn or(self, builder: &mut Builder, later: Shadow) -> Shadow {
        let flag = if self.flag == later.flag { self.flag } else { builder.binary(Binary::Or, self.flag, later.flag) };
        Shadow { flag, words: self.words_or(builder, self.flag, &later) }
    }

    pub fn only_if(self, builder: &mut Builder, condition: Value) -> Shadow {
        Shadow { flag: builder.binary(Binary::And, self.flag, condition), ..self }
    }

    /// Its own words where the condition holds, and the other's elsewhere.
    pub fn words_or(&self, builder: &mut Builder, condition: Value, other: &Shadow) -> SmallVec<[Value; 4]> {
        let choose = |(&own, &other)| if own == other { own } else { builder.select(condition, own, other) };
        self.words.iter().zip(&other.words).map(choose).collect()
    }
}

/// Of a value that depends on all of them.
pub fn join(builder: &mut Builder, shadows: impl IntoIterator<Item = Shadow>) -> Option<Shadow> {
    shadows.into_iter().reduce(|first, later| first.or(builder, later))
}
