//! How the call log shows handles and pointers.

use crate::api::{Api, Pointee};
use crate::handle::{Handle, Object};
use crate::line::{Line, Logged, Slot, is_readable};
use crate::pointer::{In, Out};

impl<T: Object> Logged for Handle<T> {
    fn show(&self, _slot: Slot, line: &mut Line) {
        line.write(format_args!("{:#x}", self.bits()));
        if let Some(name) = self.find().as_ref().and_then(|object| object.logged_name()) {
            line.write(format_args!(" ({name})"));
        }
    }
}

fn show_pointee<T: Logged + Copy, A: Api>(pointer: In<T, A>, label: &str, slot: Slot, line: &mut Line) {
    // SAFETY: whatever is there can be read as bytes or words, and only those that are mapped are read.
    let (bytes, words) = unsafe { (pointer.assume::<u8>(), pointer.assume::<u64>()) };
    let (address, byte, value) = (pointer.address(), |index| bytes.get(index), |index| pointer.get(index));
    match (A::pointee(slot), size_of::<T>()) {
        (Pointee::Opaque, 1) => {}
        (Pointee::Text, 1) => line.text(label, address, byte),
        (Pointee::Plain, 1) => line.bytes(label, slot, address, byte),
        (Pointee::Properties, _) => {
            let is_name = |index: &usize| is_readable(words.at(*index).address(), 8) && words.get(*index) != Some(0);
            let outer = line.count.replace(2 * (0..).step_by(2).take_while(is_name).count() + 1);
            line.pointee(label, slot, address, value);
            line.count = outer;
        }
        _ => line.pointee(label, slot, address, value),
    }
}

impl<T: Logged + Copy, A: Api> Logged for In<T, A> {
    fn show(&self, slot: Slot, line: &mut Line) {
        line.write(format_args!("{:#x}", self.address()));
        show_pointee(*self, " ", slot, line);
    }
}

impl<T: Logged + Copy, A: Api> Logged for Out<T, A> {
    fn show(&self, _slot: Slot, line: &mut Line) {
        line.write(format_args!("{:#x}", self.address()));
    }

    fn show_output(&self, slot: Slot, line: &mut Line) {
        if slot.name.starts_with("num") {
            line.count = None;
        }
        if let Some(name) = A::output_name(slot, size_of::<T>() == 1) {
            show_pointee(self.as_input(), &format!(" {name} = "), slot, line);
        }
    }
}
