//! How the call log shows each type of parameter.

use runtime::trace::Returned;
pub use runtime::trace::{Fields, Line, Logged, Slot};

use super::{Code, Header, In, IpcHandle, Name, Opaque, Out, symbols};
use crate::calls::Kernel;
use crate::handle::Handle;

const TEXTS: [&str; 5] = ["name", "pKernelName", "pBuildFlags", "pGlobalName", "pFunctionName"];

/// Runs an entry point's body between the two lines of the log.
pub fn traced(function: &'static str, parameters: Fields, body: &mut dyn FnMut() -> Code) -> Code {
    let returned = |code: &Code| Returned {
        made: String::new(),
        result: format!("{}({:#x})", code.name(), *code as u32),
        has_outputs: *code == Code::Success,
        has_failed: !matches!(code, Code::Success | Code::NotReady),
    };
    runtime::trace::call(function, (parameters, symbols::of), body, &returned)
}

impl<T: 'static> Logged for Handle<T> {
    fn show(&self, _slot: Slot, line: &mut Line) {
        line.write(format_args!("{:#x}", self.bits()));
        if let Some(Ok(kernel)) = (self as &dyn std::any::Any).downcast_ref().copied().map(Handle::<Kernel>::get) {
            line.write(format_args!(" ({})", kernel.name()));
        }
    }
}

impl<T: Logged + Copy> Logged for In<T> {
    fn show(&self, slot: Slot, line: &mut Line) {
        let address = self.address();
        let byte = |index| In::at_address(address).at(index).read().ok();
        line.write(format_args!("{address:#x}"));
        match size_of::<T>() {
            1 if TEXTS.contains(&slot.name) => line.text(" ", address, byte),
            1 => line.bytes(" ", slot, address, byte),
            _ => line.pointee(" ", slot, address, |index| self.at(index).read().ok()),
        }
    }
}

impl<T: Logged + Copy> Logged for Out<T> {
    fn show(&self, _slot: Slot, line: &mut Line) {
        line.write(format_args!("{:#x}", self.for_reading().address()));
    }

    fn show_output(&self, slot: Slot, line: &mut Line) {
        // Other bytes are a buffer, not a value.
        if size_of::<T>() > 1 || ["value", "pIsImmediate"].contains(&slot.name) {
            let label = format!(" {} = ", slot.name.strip_prefix('p').unwrap_or(slot.name));
            line.pointee(&label, slot, self.for_reading().address(), |index| self.at(index).read().ok());
        }
    }
}

impl Logged for Header {
    fn show(&self, _slot: Slot, line: &mut Line) {
        line.write(format_args!("{:#x}, pNext = {:#x}", self.stype, self.next_address()));
    }
}

impl Logged for Name {
    fn show(&self, _slot: Slot, line: &mut Line) {
        line.write(format_args!("{:?}", self.text()));
    }
}

impl Logged for IpcHandle {
    fn show(&self, _slot: Slot, line: &mut Line) {
        line.write(format_args!("{{...}}"));
    }
}

impl Logged for Opaque {
    fn show(&self, _slot: Slot, _line: &mut Line) {}
}
