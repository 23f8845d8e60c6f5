//! A kernel's parameters and attributes, and the function that loads its arguments.

use std::fmt::Write;

use ir::{ParameterKind, Space};

use super::functions::{Header, by_value};
use super::metadata::Metadata;
use super::words;
use crate::form::ENTRY;
use crate::llvm::Module;

/// A parameter as OpenCL C declares it.
#[derive(Clone, Debug)]
pub struct SourceParameter {
    pub name: String,
    pub type_name: String,
    pub qualifiers: String,
    pub access: String,
    pub space: Space,
    kind: ParameterKind,
    /// The type of its bytes in the argument block, and whether the kernel gets their address.
    stored: (String, bool),
}

pub struct Kernel {
    pub name: String,
    pub parameters: Vec<SourceParameter>,
    pub hints: String,
    required_group_size: Option<[u32; 3]>,
    required_sub_group_size: Option<u32>,
}

/// Spells the attribute that is given as a value of the type, and whether that is signed.
fn vector_hint(parts: &[String]) -> Option<String> {
    let [value, is_signed] = parts else { return None };
    // A value of 32 bits has lost its type, as numbers do.
    let ty = if value.contains(' ') { words::split_type(value).0.trim_matches(['<', '>']) } else { "i32" };
    let (count, element) = ty.split_once(" x ").unwrap_or(("", ty));
    let integers = [("i8", "char"), ("i16", "short"), ("i32", "int"), ("i64", "long")];
    let (sign, name) = match integers.into_iter().find(|(bits, _)| *bits == element) {
        Some((_, name)) => (if is_signed == "1" { "" } else { "u" }, name),
        None => ("", element),
    };
    Some(format!("vec_type_hint({sign}{name}{count})"))
}

impl Kernel {
    pub fn new(header: &Header, line: &str, metadata: &Metadata) -> Kernel {
        let lists = ["name", "type", "base_type", "type_qual", "access_qual", "addr_space"]
            .map(|list| metadata.attached(line, &format!("!kernel_arg_{list}")));
        let parameter = |(index, text): (usize, &&str)| {
            let [name, type_name, base, qualifiers, access, space] =
                lists.each_ref().map(|list| list.get(index).cloned().unwrap_or_default());
            let space = match space.as_str() {
                "1" => Space::Global,
                "2" => Space::Constant,
                "3" => Space::Local,
                _ => Space::Private,
            };
            let kind = match space {
                _ if access != "none" => ParameterKind::Image,
                _ if base == "sampler_t" => ParameterKind::Sampler,
                Space::Private => ParameterKind::Value,
                Space::Local => ParameterKind::Local,
                Space::Global | Space::Constant => ParameterKind::Pointer,
            };
            let stored = match by_value(text) {
                Some(ty) => (ty.to_owned(), true),
                None if kind == ParameterKind::Image => (format!("[{} x i64]", ir::image::WORDS), true),
                None => (words::split_type(text).0.to_owned(), false),
            };
            SourceParameter { name, type_name, qualifiers, access, space, kind, stored }
        };
        let numbers =
            |name| metadata.attached(line, name).iter().filter_map(|number| number.parse().ok()).collect::<Vec<u32>>();
        let size = metadata.attached(line, "!work_group_size_hint").join(",");
        let size = (!size.is_empty()).then(|| format!("work_group_size_hint({size})"));
        let vector = vector_hint(&metadata.attached(line, "!vec_type_hint"));
        Kernel {
            hints: size.into_iter().chain(vector).collect::<Vec<_>>().join(" "),
            name: header.name.to_owned(),
            parameters: header.parameters.iter().enumerate().map(parameter).collect(),
            required_group_size: numbers("!reqd_work_group_size").try_into().ok(),
            required_sub_group_size: numbers("!intel_reqd_sub_group_size").first().copied(),
        }
    }

    /// Variables from which LLVM tells the sizes of the parameters.
    pub fn layout_probes(&self) -> String {
        let probe = |(index, parameter): (usize, &SourceParameter)| {
            format!("@probe.{index} = global {} undef\n", parameter.stored.0)
        };
        self.parameters.iter().enumerate().map(probe).collect()
    }

    /// Describes the kernel's interface, and gives the assembly of [`ENTRY`].
    pub fn interface(&self, probes: &Module) -> (ir::Kernel, String) {
        let mut kernel = ir::Kernel {
            name: self.name.clone(),
            required_group_size: self.required_group_size,
            required_sub_group_size: self.required_sub_group_size,
            ..Default::default()
        };
        let mut text = format!("@gpugrind.arguments = external global [0 x i8]\ndefine void @{ENTRY}() {{\n");
        let (mut arguments, mut end) = (Vec::new(), 0u32);
        for (index, SourceParameter { name, kind, stored: (ty, by_address), .. }) in self.parameters.iter().enumerate()
        {
            let size =
                probes.initializer(&format!("probe.{index}")).map_or(0, |probe| probes.size_of(probe.ty())) as u32;
            // An alignment divides the size.
            let offset = end.next_multiple_of(1 << size.trailing_zeros().clamp(3, 7));
            end = offset + size;
            let address = format!("ptr getelementptr (i8, ptr @gpugrind.arguments, i64 {offset})");
            if *by_address {
                arguments.push(address);
            } else {
                let _ = writeln!(text, "%a{index} = load {ty}, {address}, align 8");
                arguments.push(format!("{ty} %a{index}"));
            }
            if !matches!(kind, ParameterKind::Value | ParameterKind::Sampler) {
                kernel.pointer_names.push((offset, name.clone()));
            }
            kernel.parameters.push(ir::Parameter { name: Some(name.clone()), kind: *kind, offset, size });
        }
        kernel.argument_bytes = end.next_multiple_of(8);
        let _ = writeln!(text, "call void @\"{}\"({})\nret void\n}}", self.name, arguments.join(", "));
        (kernel, text)
    }
}
