//! What a work-item knows to have happened: a sparse vector clock.
//!
//! It is a persistent Patricia tree (Okasaki and Gill, 1998). Clocks along a release-acquire chain share nearly all
//! their nodes, and joining skips what is shared, so a chain through a million work-items is not quadratic.

use std::sync::Arc;

#[derive(Clone, Debug, Default)]
pub struct VectorClock(Option<Arc<Node>>);

#[derive(Debug)]
enum Node {
    Leaf {
        key: u64,
        time: u64,
    },
    /// All keys below have the bits of `prefix` above `bit`.
    Fork {
        prefix: u64,
        bit: u64,
        sides: [Arc<Node>; 2],
    },
}

impl VectorClock {
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    /// Zero for an unknown key.
    pub fn time_of(&self, wanted: u64) -> u64 {
        let mut node = self.0.as_ref();
        loop {
            match node.map(|node| &**node) {
                Some(Node::Fork { bit, sides, .. }) => node = Some(&sides[usize::from(wanted & bit != 0)]),
                Some(Node::Leaf { key, time }) if *key == wanted => return *time,
                _ => return 0,
            }
        }
    }

    pub fn learn(&mut self, key: u64, time: u64) {
        if time > self.time_of(key) {
            self.absorb(&VectorClock(Some(Arc::new(Node::Leaf { key, time }))));
        }
    }

    pub fn absorb(&mut self, other: &VectorClock) {
        self.0 = match (&self.0, &other.0) {
            (Some(own), Some(theirs)) => Some(join(own, theirs)),
            (own, theirs) => own.clone().or_else(|| theirs.clone()),
        };
    }
}

impl Node {
    fn prefix_and_bit(&self) -> (u64, u64) {
        match *self {
            Node::Leaf { key, .. } => (key, 0),
            Node::Fork { prefix, bit, .. } => (prefix, bit),
        }
    }
}

fn above(bit: u64) -> u64 {
    !(bit | (bit - 1))
}

/// Gives back one of its arguments where it can, to keep nodes shared.
fn join(a: &Arc<Node>, b: &Arc<Node>) -> Arc<Node> {
    if Arc::ptr_eq(a, b) {
        return b.clone();
    }
    let ((prefix_a, bit_a), (prefix_b, bit_b)) = (a.prefix_and_bit(), b.prefix_and_bit());
    let fork = |sides: [Arc<Node>; 2]| {
        let has_them = |node: &&Arc<Node>| matches!(&***node, Node::Fork { sides: own, .. } if own.iter().zip(&sides).all(|(a, b)| Arc::ptr_eq(a, b)));
        [b, a]
            .into_iter()
            .find(has_them)
            .cloned()
            .unwrap_or_else(|| Arc::new(Node::Fork { prefix: prefix_a, bit: bit_a, sides }))
    };
    match (&**a, &**b) {
        _ if bit_a < bit_b => join(b, a),
        (Node::Leaf { time: own, .. }, Node::Leaf { time: theirs, .. }) if prefix_a == prefix_b => {
            if own > theirs {
                a.clone()
            } else {
                b.clone()
            }
        }
        (Node::Fork { sides: own, .. }, Node::Fork { sides: theirs, .. }) if (prefix_a, bit_a) == (prefix_b, bit_b) => {
            fork([join(&own[0], &theirs[0]), join(&own[1], &theirs[1])])
        }
        (Node::Fork { sides, .. }, _) if bit_a > bit_b && prefix_b & above(bit_a) == prefix_a => {
            let (mut sides, side) = (sides.clone(), usize::from(prefix_b & bit_a != 0));
            sides[side] = join(&sides[side], b);
            fork(sides)
        }
        _ => {
            let bit = 1 << (prefix_a ^ prefix_b).ilog2();
            let sides = if prefix_a & bit == 0 { [a.clone(), b.clone()] } else { [b.clone(), a.clone()] };
            Arc::new(Node::Fork { prefix: prefix_a & above(bit), bit, sides })
        }
    }
}
