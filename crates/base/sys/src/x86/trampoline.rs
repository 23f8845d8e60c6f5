//! Bodies for naked functions that stand in front of another and leave its arguments as they are.
//!
//! They use only `r11`, which carries no argument. The function behind sees the original return address.

/// Jumps through the pointer in the static `$original` if the caller is [our own code](crate::library::OWN), and else
/// to the function `$wrapper`.
#[macro_export]
macro_rules! jump_by_caller {
    (own => $original:path, other => $wrapper:path) => {
        ::std::arch::naked_asm!(
            "mov r11, [rsp]",
            "cmp r11, [rip + {own}]", "jb {wrapper}",
            "cmp r11, [rip + {own} + 8]", "jae {wrapper}",
            "jmp [rip + {original}]",
            own = sym $crate::library::OWN, wrapper = sym $wrapper, original = sym $original,
        )
    };
}

/// Jumps from a function of one argument to `$function`, which gets the return address as a second.
#[macro_export]
macro_rules! jump_with_caller {
    ($function:path) => {
        ::std::arch::naked_asm!("mov rsi, [rsp]", "jmp {function}", function = sym $function)
    };
}

/// Jumps through the pointer with which the static `$entry` begins, or while that is null to `$resolver`, a function
/// whose body is [`resolve_and_jump!`](crate::resolve_and_jump).
#[macro_export]
macro_rules! jump_lazily {
    ($entry:path, $resolver:path) => {
        ::std::arch::naked_asm!(
            "mov r11, [rip + {entry}]", "test r11, r11", "jz 2f", "jmp r11",
            "2: lea r11, [rip + {entry}]", "jmp {resolver}",
            entry = sym $entry, resolver = sym $resolver,
        )
    };
}

/// Calls `$look_up` with the entry of [`jump_lazily!`](crate::jump_lazily) and the return address, and jumps to its
/// result. Arguments in vector registers are lost.
#[macro_export]
macro_rules! resolve_and_jump {
    ($look_up:path) => {
        ::std::arch::naked_asm!(
            "push rdi", "push rsi", "push rdx", "push rcx", "push r8", "push r9", "push rax",
            "mov rdi, r11", "mov rsi, [rsp + 56]", "call {look_up}", "mov r11, rax",
            "pop rax", "pop r9", "pop r8", "pop rcx", "pop rdx", "pop rsi", "pop rdi", "jmp r11",
            look_up = sym $look_up,
        )
    };
}

/// Jumps to `$resolver`, a function whose body is [`resolve_and_jump!`](crate::resolve_and_jump), with the static
/// `$entry`.
#[macro_export]
macro_rules! jump_with_entry {
    ($entry:path, $resolver:path) => {
        ::std::arch::naked_asm!(
            "lea r11, [rip + {entry}]", "jmp {resolver}",
            entry = sym $entry, resolver = sym $resolver,
        )
    };
}

/// Defines a symbol that jumps to a function, and that no other library sees.
#[macro_export]
macro_rules! hidden_alias {
    ($name:expr, $function:path) => {
        ::std::arch::global_asm!(
            concat!(".globl ", $name), concat!(".hidden ", $name), concat!($name, ": jmp {function}"),
            function = sym $function,
        );
    };
}
