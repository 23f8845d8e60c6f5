//! The cards and tiles of a node, and the devices that a process sees of them.
//!
//! The settings give a number of tiles, and the profile says how many of those make a card. As in Intel's driver, a
//! mask then hides some, and a hierarchy decides whether cards or tiles are listed. A card with only one tile in sight
//! is that tile, and has no sub-devices.

/// How tiles are shown, by `ZE_FLAT_DEVICE_HIERARCHY`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Hierarchy {
    /// Tiles are listed, and there are no cards.
    Flat,
    /// Tiles are listed, and lead to their cards.
    Combined,
    /// Cards are listed, and lead to their tiles.
    Composite,
}

/// Where a device is in its node.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Seat {
    /// Counts all of the node's cards, so it is the same in every process.
    pub card: u32,
    /// Counts all of the node's tiles. A device with sub-devices has none.
    pub tile: Option<u32>,
    /// The device that this is a sub-device of.
    pub parent: Option<u32>,
    /// Its sub-devices, in the order of their tiles.
    pub children: Vec<u32>,
}

impl Seat {
    /// Each card has a PCI bus to itself.
    pub fn bus(&self) -> u32 {
        self.card + 1
    }

    /// The same for one tile or card in every process and through both APIs, whatever the mask.
    pub fn uuid(&self) -> [u8; 16] {
        let mut uuid = if self.tile.is_some() { *b"gpugrind GPU...." } else { *b"gpugrindcard...." };
        uuid[12..].copy_from_slice(&self.tile.unwrap_or(self.card).to_le_bytes());
        uuid
    }
}

/// The devices of a process. Each is known by its position.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Node {
    /// One for each device.
    pub seats: Vec<Seat>,
    /// How many an API lists. Those come first, and lead to the others.
    pub listed: usize,
}

impl Node {
    /// That of the driver, through both APIs.
    pub const DRIVER_UUID: [u8; 16] = *b"gpugrind driver.";

    /// Each process reads the variables for itself, since a job's launcher gives each rank its own.
    pub(crate) fn from_environment(tiles: u32, in_card: u32) -> Node {
        let variable = |name| std::env::var(name).unwrap_or_default();
        let hierarchy = match variable("ZE_FLAT_DEVICE_HIERARCHY").as_str() {
            "COMPOSITE" => Hierarchy::Composite,
            "COMBINED" => Hierarchy::Combined,
            _ => Hierarchy::Flat,
        };
        Node::new(tiles, in_card, hierarchy, &variable("ZE_AFFINITY_MASK"))
    }

    fn new(tiles: u32, in_card: u32, hierarchy: Hierarchy, mask: &str) -> Node {
        let names = |entry: &str, tile: u32| {
            let numbers: Option<Vec<u32>> = entry.split('.').map(|number| number.trim().parse().ok()).collect();
            match (hierarchy, numbers.as_deref()) {
                (Hierarchy::Composite, Some(&[card])) => card == tile / in_card,
                (Hierarchy::Composite, Some(&[card, own])) => (card, own) == (tile / in_card, tile % in_card),
                (_, Some(&[number])) => number == tile,
                _ => false,
            }
        };
        // With one tile the user has described no node, and a job script's mask is for the real one.
        let shows_all = tiles == 1 || mask.is_empty() || mask == "default";
        let is_shown = |tile: &u32| shows_all || mask.split(',').any(|entry| names(entry, *tile));
        let shown: Vec<u32> = (0..tiles).filter(is_shown).collect();
        let (mut listed, mut others) = (Vec::new(), Vec::new());
        for together in shown.chunk_by(|a, b| hierarchy != Hierarchy::Flat && a / in_card == b / in_card) {
            let seat = |tile| Seat { card: together[0] / in_card, tile, parent: None, children: Vec::new() };
            let (of_cards, of_tiles) = match hierarchy {
                Hierarchy::Composite if together.len() > 1 => (&mut listed, &mut others),
                _ => (&mut others, &mut listed),
            };
            of_cards.extend((together.len() > 1).then(|| seat(None)));
            of_tiles.extend(together.iter().map(|tile| seat(Some(*tile))));
        }
        let mut node = Node { listed: listed.len(), seats: [listed, others].concat() };
        for child in 0..node.seats.len() {
            let holds = |other: &Seat| other.tile.is_none() && other.card == node.seats[child].card;
            if let Some(parent) = node.seats.iter().position(holds).filter(|parent| *parent != child) {
                node.seats[child].parent = Some(parent as u32);
                node.seats[parent].children.push(child as u32);
            }
        }
        node
    }

    /// Panics unless there is such a device.
    pub fn seat(&self, device: u32) -> &Seat {
        &self.seats[device as usize]
    }

    /// Whether two devices are the same, or one is a part of the other.
    pub(crate) fn overlap(&self, a: u32, b: u32) -> bool {
        a == b || self.seat(a).parent == Some(b) || self.seat(b).parent == Some(a)
    }
}

#[cfg(test)]
mod tests {
    use super::Hierarchy::{Combined, Composite, Flat};
    use super::*;

    /// The tiles behind each listed device, and whether it has a parent.
    fn listed(tiles: u32, hierarchy: Hierarchy, mask: &str) -> String {
        let node = Node::new(tiles, 2, hierarchy, mask);
        let describe = |seat: &Seat| {
            let tiles = seat.tile.into_iter().chain(seat.children.iter().filter_map(|it| node.seat(*it).tile));
            tiles.map(|tile| tile.to_string()).chain(seat.parent.map(|_| "^".into())).collect()
        };
        node.seats[..node.listed].iter().map(describe).collect::<Vec<String>>().join(" ")
    }

    #[test]
    fn masks_and_hierarchies_choose_the_devices() {
        for (tiles, hierarchy, mask, expected) in [
            (4, Flat, "", "0 1 2 3"),
            (4, Flat, "3,1,3,9,x", "1 3"),
            (4, Flat, "0.1", ""),
            (4, Combined, "0,1,2", "0^ 1^ 2"),
            (5, Composite, "", "01 23 4"),
            (6, Composite, "0.1,2", "1 45"),
            (4, Composite, "1.0,1.1,0.2", "23"),
            (1, Flat, "5", "0"),
        ] {
            assert_eq!(listed(tiles, hierarchy, mask), expected, "{hierarchy:?} {mask}");
        }
    }
}
