//! From a process's return addresses to functions and lines.

use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use object::{Object, ObjectSegment, ObjectSymbol};

use crate::Frame;

/// The files whose code a process has mapped.
#[derive(Debug, Default)]
pub struct MemoryMap(Vec<Mapping>);

#[derive(Debug)]
struct Mapping {
    addresses: Range<u64>,
    offset: u64,
    /// Tells apart programs that were built to one path during a run.
    inode: u64,
    path: String,
}

impl MemoryMap {
    /// Reads the text of `/proc/PID/maps`.
    pub fn parse(text: &str) -> MemoryMap {
        let mapping = |line: &str| {
            let [addresses, access, offset, _, inode, path] = *line.splitn(6, ' ').collect::<Vec<_>>() else {
                return None;
            };
            let hex = |text| u64::from_str_radix(text, 16).ok();
            let (start, end) = addresses.split_once('-').filter(|_| access.contains('x'))?;
            let path = Some(path.trim_start()).filter(|path| path.starts_with('/'))?.to_owned();
            Some(Mapping { addresses: hex(start)?..hex(end)?, offset: hex(offset)?, inode: inode.parse().ok()?, path })
        };
        MemoryMap(text.lines().filter_map(mapping).collect())
    }

    /// Whether an address is in one of the files. If not, the process may have loaded more since.
    pub fn covers(&self, address: usize) -> bool {
        self.find(address as u64).is_some()
    }

    /// The path of the file that an address is in.
    pub fn file_at(&self, address: usize) -> Option<&str> {
        Some(&self.find(address as u64)?.path)
    }

    /// Their paths. One may stand several times.
    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|mapping| mapping.path.as_str())
    }

    fn find(&self, address: u64) -> Option<&Mapping> {
        self.0.iter().find(|mapping| mapping.addresses.contains(&address))
    }
}

/// Reads each executable and library once, for all processes of a run.
pub struct Symbolizer {
    /// The directory of gpugrind's own libraries, whose frames are left out.
    own_directory: PathBuf,
    objects: HashMap<(String, u64), ObjectFile>,
}

#[derive(Default)]
struct ObjectFile {
    /// Ranges of the file, and their link-time addresses.
    segments: Vec<(Range<u64>, u64)>,
    loader: Option<addr2line::Loader>,
    /// Only these name the code of a stripped library, and only within their bounds.
    symbols: Vec<(Range<u64>, String)>,
    frames: HashMap<u64, Vec<Frame>>,
}

impl Symbolizer {
    /// Frames of the libraries in `own_directory` will be left out.
    pub fn new(own_directory: PathBuf) -> Symbolizer {
        Symbolizer { own_directory, objects: HashMap::new() }
    }

    /// The calls behind return addresses, up to `main`. An address that is in no file gives none.
    pub fn frames(&mut self, map: &MemoryMap, stack: &[usize]) -> Vec<Frame> {
        let mut frames = Vec::new();
        for address in stack.iter().map(|after| (*after as u64).wrapping_sub(1)) {
            let Some(mapping) = map.find(address) else { continue };
            if Path::new(&mapping.path).starts_with(&self.own_directory) {
                continue;
            }
            let key = (mapping.path.clone(), mapping.inode);
            let object = self.objects.entry(key).or_insert_with(|| ObjectFile::open(&mapping.path).unwrap_or_default());
            frames.extend_from_slice(object.frames(&mapping.path, address - mapping.addresses.start + mapping.offset));
        }
        // What lies outside `main` is the same in every program.
        if let Some(main) = frames.iter().position(|frame| frame.function.as_deref() == Some("main")) {
            frames.truncate(main + 1);
        }
        frames
    }
}

impl ObjectFile {
    fn open(path: &str) -> Option<ObjectFile> {
        let bytes = std::fs::read(path).ok()?;
        let file = object::File::parse(&*bytes).ok()?;
        let segments = file.segments().map(|segment| {
            let (offset, size) = segment.file_range();
            (offset..offset.saturating_add(size), segment.address())
        });
        let defined = file.symbols().chain(file.dynamic_symbols()).filter(|symbol| symbol.is_definition());
        let bounds = |symbol: &object::Symbol| symbol.address()..symbol.address().saturating_add(symbol.size());
        let needs_lines = !quirks::has_habit(path, quirks::Habit::Plumbing);
        Some(ObjectFile {
            segments: segments.collect(),
            loader: needs_lines.then(|| addr2line::Loader::new(debug_file(path, &file)).ok()).flatten(),
            symbols: defined.filter_map(|symbol| Some((bounds(&symbol), symbol.name().ok()?.into()))).collect(),
            frames: HashMap::new(),
        })
    }

    fn frames(&mut self, path: &str, offset: u64) -> &[Frame] {
        let segment = self.segments.iter().find(|(offsets, _)| offsets.contains(&offset));
        let address = segment.map_or(offset, |(offsets, address)| address.wrapping_add(offset - offsets.start));
        self.frames.entry(address).or_insert_with(|| {
            let mut frames = self.loader.as_ref().map(|loader| source_frames(loader, address)).unwrap_or_default();
            if frames.last().is_none_or(|frame| frame.function.is_none()) {
                let symbol = self.symbols.iter().find(|(bounds, _)| bounds.contains(&address));
                let Frame { function, symbol, .. } = Frame::named(symbol.map(|(_, name)| name.as_str()));
                let outermost = frames.pop().unwrap_or_default();
                frames.push(Frame { function, symbol, ..outermost });
            }
            let in_object = |frame| Frame { object: Some(path.to_owned()), address: Some(address), ..frame };
            frames.into_iter().map(in_object).collect()
        })
    }
}

fn source_frames(loader: &addr2line::Loader, address: u64) -> Vec<Frame> {
    let Ok(mut found) = loader.find_frames(address) else { return Vec::new() };
    let frames = std::iter::from_fn(|| found.next().ok()?).map(|frame| {
        let location = frame.location.as_ref();
        Frame::from(protocol::Frame {
            function: frame.function.as_ref().and_then(|function| Some(function.raw_name().ok()?.into_owned())),
            file: location.and_then(|location| location.file).map(str::to_owned),
            line: location.and_then(|location| location.line),
            column: location.and_then(|location| location.column),
        })
    });
    frames.collect()
}

/// The file that holds an object's debug information, looked for where gdb looks.
fn debug_file<'a>(path: &str, file: &impl Object<'a>) -> PathBuf {
    let root = Path::new("/usr/lib/debug");
    let mut candidates = Vec::new();
    if let Ok(Some([first, rest @ ..])) = file.build_id() {
        let rest: String = rest.iter().map(|byte| format!("{byte:02x}")).collect();
        candidates.push(root.join(format!(".build-id/{first:02x}/{rest}.debug")));
    }
    if let (Ok(Some((name, _))), Some(directory)) = (file.gnu_debuglink(), Path::new(path).parent()) {
        let mirror = root.join(directory.strip_prefix("/").unwrap_or(directory));
        let directories = [directory.to_owned(), directory.join(".debug"), mirror];
        candidates.extend(directories.map(|directory| directory.join(&*String::from_utf8_lossy(name))));
    }
    candidates.into_iter().find(|candidate| !file.has_debug_symbols() && candidate.is_file()).unwrap_or(path.into())
}
