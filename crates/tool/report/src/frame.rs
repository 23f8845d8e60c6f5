//! One call of a stack, and whose code it is.

use std::fmt;

use quirks::Habit;
use serde::{Deserialize, Serialize};

use crate::{names, paths};

/// A call in a kernel, on the host or in a script, as far as it is known.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Frame {
    /// Readable, and without parameters.
    pub function: Option<String>,
    /// The source's path, without `.` and `..`.
    pub file: Option<String>,
    /// Counted from 1.
    pub line: Option<u32>,
    /// In bytes, counted from 1.
    pub column: Option<u32>,
    /// The function's mangled name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub symbol: Option<String>,
    /// The executable or library of a host frame.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub object: Option<String>,
    /// The address within `object`, as `addr2line` takes it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub address: Option<u64>,
    /// The library that it belongs to, if that is no part of the system and not the user's own code.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub library: Option<String>,
}

impl Frame {
    pub(crate) fn named(name: Option<&str>) -> Frame {
        let symbol = name.filter(|name| name.starts_with("_Z")).map(str::to_owned);
        Frame { function: name.map(names::readable), symbol, ..Frame::default() }
    }

    pub(crate) fn has_line(&self) -> bool {
        self.file.is_some() && self.line.is_some()
    }

    pub(crate) fn is_users(&self) -> bool {
        self.library.is_none() && !self.is_systems()
    }

    /// Whether it lies in SYCL, the standard library or the system.
    pub(crate) fn is_systems(&self) -> bool {
        if self.object.as_deref().is_some_and(|object| quirks::has_habit(object, Habit::Plumbing)) {
            return true;
        }
        match (&self.file, &self.function) {
            (Some(file), _) => quirks::is_system_source(file) || paths::file_name(file) == "gpugrind.h",
            (None, Some(function)) => quirks::is_system_function(function),
            (None, None) => self.object.is_none(),
        }
    }

    pub(crate) fn is_script(&self) -> bool {
        self.file.as_deref().is_some_and(quirks::interpreter::is_script)
    }

    /// `file:line`, or else the library.
    pub(crate) fn place(&self) -> Option<String> {
        match (&self.file, self.line, &self.object) {
            (Some(file), Some(line), _) => Some(format!("{}:{line}", paths::shown(file))),
            (.., Some(object)) => Some(format!("{}+{:#x}", paths::file_name(object), self.address.unwrap_or(0))),
            (file, ..) => file.as_deref().map(|file| paths::shown(file).to_owned()),
        }
    }
}

impl From<protocol::Frame> for Frame {
    fn from(frame: protocol::Frame) -> Frame {
        Frame {
            file: frame.file.as_deref().map(paths::normalized),
            line: frame.line.filter(|line| *line != 0),
            column: frame.column.filter(|column| *column != 0),
            ..Frame::named(frame.function.as_deref())
        }
    }
}

impl fmt::Display for Frame {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match (self.function.as_deref().map(names::in_words), self.place()) {
            (Some(function), Some(place)) => write!(out, "{function} at {place}"),
            (Some(function), None) => out.write_str(&function),
            (None, place) => out.write_str(place.as_deref().unwrap_or("unknown code")),
        }
    }
}
