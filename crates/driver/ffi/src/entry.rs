//! What happens around the body of every C function: the panic barrier, the report of a failure, and the call log.

use protocol::activity::{Activity, now};
use protocol::{Blame, HostStack, Role};

use crate::api::Api;
use crate::failure::{Failure, Status};
use crate::handle::Handle;
use crate::line::{Fields, Line};
use crate::pointer::Address;
use crate::process::{contain, setup};

/// Defines a C function of an API.
///
/// `body` is an expression over the parameters, whose error is a [`Failure`]. `answer` makes the function's result of
/// the body's value or the failure's code.
#[macro_export]
macro_rules! entry {
    (
        $api:ty: $(#[$attribute:meta])* $name:ident($($parameter:ident: $type:ty),*) -> $result:ty,
        body: $body:expr,
        answer: $answer:expr
    ) => {
        /// # Safety
        /// Each pointer is null or as the API demands it.
        $(#[$attribute])*
        #[allow(clippy::redundant_closure_call)]
        pub(crate) unsafe extern "C" fn $name($($parameter: $type),*) -> $result {
            let owner = stringify!($name);
            let mut call = || $crate::enter::<$api, _>(owner, || $body);
            if !$crate::is_traced() {
                return $answer(call());
            }
            let parameters: $crate::Fields =
                &[$(($crate::Slot { owner, name: stringify!($parameter), ty: stringify!($type) }, &$parameter)),*];
            $answer($crate::enter_traced::<$api, _>(owner, parameters, &mut call))
        }
    };
}

/// What a body gives when it succeeds.
pub trait Made {
    /// What the call log shows as the function's result, if it has one besides its code.
    fn bits(&self) -> Option<u64>;
}

impl Made for () {
    fn bits(&self) -> Option<u64> {
        None
    }
}

impl Made for Address {
    fn bits(&self) -> Option<u64> {
        Some(*self)
    }
}

impl<T> Made for Handle<T> {
    fn bits(&self) -> Option<u64> {
        Some(Handle::bits(*self))
    }
}

/// Runs a function's body, and reports its failure or its panic.
pub fn enter<A: Api, T>(
    function: &'static str,
    body: impl FnOnce() -> Result<T, Failure<A::Code>>,
) -> Result<T, A::Code> {
    if sys::fork::is_stranded() {
        return Err(turn_away::<A>(function));
    }
    let run = || {
        let result = body().map_err(|failure| failure.report(function));
        A::after_call();
        result
    };
    contain(function, run).unwrap_or(Err(A::Code::PANIC))
}

/// A stranded child has nothing of its own to wait for or to release, which is all that a runtime does at its exit.
#[cold]
fn turn_away<A: Api>(function: &str) -> A::Code {
    const HARMLESS: [&str; 7] = ["Destroy", "Release", "Free", "Synchronize", "Finish", "Flush", "WaitForEvents"];
    if HARMLESS.iter().any(|verb| function.contains(verb)) {
        return A::Code::SUCCESS;
    }
    let message = "this process was forked while its parent was using the GPU, and cannot use it too";
    let finding = Blame::Gap.finding(message).at(Role::Call, HostStack::capture_native(), "in this call");
    setup().sink.emit(finding.help("fork before the first use of the GPU, or let the child run a new program"));
    A::Code::PANIC
}

/// Whether calls are to go through [`enter_traced`].
#[inline]
pub fn is_traced() -> bool {
    let tracing = setup().settings.tracing;
    tracing.calls || tracing.commands
}

/// Runs a call between the two lines of the log, and marks the commands that it makes, as far as either is wanted.
pub fn enter_traced<A: Api, T: Made>(
    function: &'static str,
    parameters: Fields,
    call: &mut dyn FnMut() -> Result<T, A::Code>,
) -> Result<T, A::Code> {
    let (sink, tracing, thread) = (setup().sink, setup().settings.tracing, sys::thread::id() as u32);
    let text =
        |make: &dyn Fn() -> String| tracing.parameters.then(|| contain(function, make)).flatten().unwrap_or_default();
    if tracing.calls {
        let parameters = text(&|| Line::of_inputs(parameters, A::symbols));
        sink.record(Activity::Enter { thread, function: function.into(), parameters });
    }
    let start = now();
    let value = if tracing.commands { runtime::tracing_commands(function, call) } else { call() };
    let duration = now() - start;
    if tracing.calls {
        let code = value.as_ref().err().copied().unwrap_or(A::Code::SUCCESS);
        let outputs = |made: &T| {
            let result = made.bits().map(|bits| format!(" result = {bits:#x}"));
            text(&|| Line::of_outputs(parameters, A::symbols) + result.as_deref().unwrap_or_default())
        };
        let (outputs, result) = (value.as_ref().map(outputs).unwrap_or_default(), text(&|| code.logged()));
        let stack = (tracing.parameters && code.is_error()).then(HostStack::capture);
        sink.record(Activity::Leave { thread, duration, outputs, result, stack });
    }
    value
}
