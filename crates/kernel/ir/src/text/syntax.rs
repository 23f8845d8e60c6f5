//! One line of text, as it is written and as it is read.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::{Type, Value, scalar};

/// What the text calls the values of one function. The others get numbers when they are printed.
pub type Names = FxHashMap<Value, String>;

/// Something that has a spelling.
pub trait Syntax: Sized {
    fn print(&self, printer: &mut Printer);

    /// After a failure the parser may be anywhere.
    fn parse(parser: &mut Parser) -> Option<Self>;

    /// What follows the name of an attribute.
    fn print_attribute(&self, printer: &mut Printer) {
        printer.token("=");
        self.print(printer);
    }

    fn parse_attribute(parser: &mut Parser) -> Option<Self> {
        parser.token("=")?;
        Self::parse(parser)
    }
}

#[derive(Default)]
pub struct Printer {
    pub line: String,
    /// How each value that has been named, or is a constant, is spelt.
    pub spellings: FxHashMap<Value, String>,
    pub numbered: u32,
}

impl Printer {
    pub fn token(&mut self, token: &str) {
        let is_attached =
            ["=", "]", ":"].contains(&token) || self.line.is_empty() || self.line.ends_with(['=', '[', ' ']);
        self.line += if is_attached { "" } else { " " };
        self.line += token;
    }

    /// The values that a line defines, with their types, up to its operation.
    pub fn results(&mut self, results: &[(Value, Type)]) {
        results.iter().for_each(|result| result.print(self));
        self.line += if results.is_empty() { "" } else { " = " };
    }
}

/// The values of the function that is being read, in the order in which it names them.
#[derive(Default)]
pub struct Values<'t> {
    by_spelling: FxHashMap<Spelling<'t>, Value>,
    pub spellings: Vec<Spelling<'t>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Spelling<'t> {
    Name(&'t str),
    Constant(Type, i64),
}

#[derive(Default)]
pub struct Parser<'t> {
    tokens: Vec<&'t str>,
    next: usize,
    /// The first token that no attempt has got past.
    furthest: usize,
    pub values: Values<'t>,
}

impl<'t> Parser<'t> {
    /// Splits a line into strings, punctuation and words, up to its comment.
    pub fn begin(&mut self, line: &'t str) {
        (self.tokens, self.next, self.furthest) = (Vec::new(), 0, 0);
        let mut rest = line.trim_start();
        while let Some(first) = rest.chars().next().filter(|first| *first != ';') {
            let mut escaped = false;
            let mut closes = |(_, next): &(usize, char)| {
                let was_escaped = escaped;
                escaped = !escaped && *next == '\\';
                !was_escaped && *next == '"'
            };
            let length = match first {
                '"' => rest.char_indices().skip(1).find(&mut closes).map(|(end, _)| end + 1),
                '=' | '[' | ']' | ':' => Some(1),
                _ => rest.find(|next: char| next.is_whitespace() || "=[]:;\"".contains(next)),
            };
            let (token, after) = rest.split_at(length.unwrap_or(rest.len()));
            self.tokens.push(token);
            rest = after.trim_start();
        }
    }

    pub fn is_done(&self) -> bool {
        self.next == self.tokens.len()
    }

    /// The token at which the line stops making sense, if it is not just too short.
    pub fn obstacle(&self) -> Option<&'t str> {
        self.tokens.get(self.furthest).copied()
    }

    /// Takes the next token if `read` accepts it.
    pub fn take<T>(&mut self, read: impl FnOnce(&'t str) -> Option<T>) -> Option<T> {
        let taken = read(self.tokens.get(self.next)?)?;
        self.next += 1;
        self.furthest = self.furthest.max(self.next);
        Some(taken)
    }

    pub fn token(&mut self, expected: &str) -> Option<()> {
        self.take(|token| (token == expected).then_some(()))
    }

    /// Goes back to where it was if `read` fails.
    pub fn attempt<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let start = self.next;
        let result = read(self);
        self.next = if result.is_some() { self.next } else { start };
        result
    }

    /// As many as there are.
    pub fn repeated<T: Syntax, C: FromIterator<T>>(&mut self) -> C {
        std::iter::from_fn(|| self.attempt(T::parse)).collect()
    }

    fn value(&mut self, spelling: Spelling<'t>) -> Value {
        let Values { by_spelling, spellings } = &mut self.values;
        *by_spelling.entry(spelling).or_insert_with(|| {
            spellings.push(spelling);
            Value(spellings.len() as u32 - 1)
        })
    }
}

/// A name such as `%sum`, or a constant such as `4:i64`.
impl Syntax for Value {
    fn print(&self, printer: &mut Printer) {
        let spelling = printer.spellings.entry(*self).or_insert_with(|| {
            printer.numbered += 1;
            format!("%{}", printer.numbered)
        });
        let spelling = spelling.clone();
        printer.token(&spelling);
    }

    fn parse(parser: &mut Parser) -> Option<Value> {
        let first = parser.take(|token| {
            token.starts_with(|first: char| "%-Ni".contains(first) || first.is_ascii_digit()).then_some(token)
        })?;
        if let Some(name) = first.strip_prefix('%') {
            return Some(parser.value(Spelling::Name(name)));
        }
        parser.token(":")?;
        let constant = parser.take(|ty| {
            let ty = ty.parse().ok()?;
            Some(Spelling::Constant(ty, scalar::signed(ty, scalar::parse(ty, first)?).try_into().ok()?))
        })?;
        Some(parser.value(constant))
    }
}

impl Syntax for (Value, Type) {
    fn print(&self, printer: &mut Printer) {
        self.0.print(printer);
        printer.token(":");
        printer.token(&self.1.to_string());
    }

    fn parse(parser: &mut Parser) -> Option<Self> {
        let name = parser.take(|token| token.strip_prefix('%'))?;
        parser.token(":")?;
        Some((parser.value(Spelling::Name(name)), parser.take(|ty| ty.parse().ok())?))
    }
}

/// A flag is an attribute that is only named.
impl Syntax for bool {
    fn print(&self, _: &mut Printer) {}

    fn parse(_: &mut Parser) -> Option<bool> {
        Some(true)
    }

    fn print_attribute(&self, printer: &mut Printer) {
        ["=", "false"].iter().filter(|_| !self).for_each(|token| printer.token(token));
    }

    fn parse_attribute(parser: &mut Parser) -> Option<bool> {
        Some(parser.attempt(|parser| parser.token("=").and_then(|()| parser.token("false"))).is_none())
    }
}

/// As in JSON.
impl Syntax for String {
    fn print(&self, printer: &mut Printer) {
        printer.token(&serde_json::Value::from(self.as_str()).to_string());
    }

    fn parse(parser: &mut Parser) -> Option<String> {
        parser.take(|token| serde_json::from_str(token).ok())
    }
}

impl<T: Syntax> Syntax for Option<T> {
    fn print(&self, printer: &mut Printer) {
        self.iter().for_each(|item| item.print(printer));
    }

    fn parse(parser: &mut Parser) -> Option<Self> {
        Some(parser.attempt(T::parse))
    }

    fn print_attribute(&self, printer: &mut Printer) {
        self.iter().for_each(|item| item.print_attribute(printer));
    }

    fn parse_attribute(parser: &mut Parser) -> Option<Self> {
        T::parse_attribute(parser).map(Some)
    }
}

/// A list is bare where it stands for operands, and in brackets as an attribute.
macro_rules! lists {
    ($([$($generics:tt)*] $list:ty,)*) => {$(
        impl<$($generics)*> Syntax for $list {
            fn print(&self, printer: &mut Printer) {
                self.iter().for_each(|item| item.print(printer));
            }

            fn parse(parser: &mut Parser) -> Option<Self> {
                parser.repeated::<T, Vec<T>>().try_into().ok()
            }

            fn print_attribute(&self, printer: &mut Printer) {
                printer.token("=");
                printer.token("[");
                self.print(printer);
                printer.token("]");
            }

            fn parse_attribute(parser: &mut Parser) -> Option<Self> {
                parser.token("=")?;
                parser.token("[")?;
                let list = Self::parse(parser)?;
                parser.token("]").map(|()| list)
            }
        }
    )*};
}

lists! {
    [T: Syntax] Vec<T>,
    [T: Syntax, const N: usize] [T; N],
    [T: Syntax] SmallVec<[T; 2]>,
    [T: Syntax] SmallVec<[T; 4]>,
}

/// Spells a type by its forms. Each is a Rust pattern that is also an expression, then the parts that stand for it: a
/// keyword, a field, or `(field)` for an attribute `field=value`. `(field = default)` is left out if it has that value.
macro_rules! syntax {
    ($ty:ty: $([$($form:tt)*] {$($part:tt)*})*) => {
        impl Syntax for $ty {
            fn print(&self, printer: &mut Printer) {
                match self {
                    $($($form)* => { $(syntax!(@print printer $part);)* })*
                }
            }

            fn parse(parser: &mut Parser) -> Option<Self> {
                None$(.or_else(|| parser.attempt(|parser| {
                    $(syntax!(@parse parser $part);)*
                    Some($($form)*)
                })))*
            }
        }
    };
    (@print $printer:ident $keyword:literal) => { $printer.token($keyword) };
    (@print $printer:ident $field:ident) => { $field.print($printer) };
    (@print $printer:ident ($field:ident)) => {
        $printer.token(stringify!($field));
        $field.print_attribute($printer);
    };
    (@print $printer:ident ($field:ident = $default:expr)) => {
        if $crate::text::syntax::differs($field, $default) {
            syntax!(@print $printer ($field));
        }
    };
    (@parse $parser:ident $keyword:literal) => { $parser.token($keyword)? };
    (@parse $parser:ident $field:ident) => { let $field = Syntax::parse($parser)?; };
    (@parse $parser:ident ($field:ident)) => {
        $parser.token(stringify!($field))?;
        let $field = Syntax::parse_attribute($parser)?;
    };
    (@parse $parser:ident ($field:ident = $default:expr)) => {
        let $field = if $parser.token(stringify!($field)).is_some() { Syntax::parse_attribute($parser)? } else { $default };
    };
}
pub(super) use syntax;

/// Gives a default the type of its field.
pub fn differs<T: PartialEq>(field: &T, default: T) -> bool {
    *field != default
}
