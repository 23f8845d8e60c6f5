//! A kernel's parameters and attributes, and the function that loads its arguments.

use ir::{ParameterKind, Space};
use llvm::{Module, Node, Value};

use crate::form::{ARGUMENTS, ENTRY};

/// A parameter as OpenCL C declares it, in the words of `clGetKernelArgInfo`.
#[derive(Clone, Debug)]
pub struct SourceParameter {
    /// The identifier in the kernel's definition.
    pub name: String,
    /// Without qualifiers, as in `float4*`.
    pub type_name: String,
    /// Any of `const`, `restrict` and `volatile`, with spaces between them.
    pub qualifiers: String,
    /// For an image `read_only`, `write_only` or `read_write`, and else `none`.
    pub access: String,
    /// What a pointer leads into. Any other value is private.
    pub space: Space,
    kind: ParameterKind,
    /// Its bytes in the argument block.
    size: u32,
    /// Whether the kernel gets the address of those bytes.
    by_address: bool,
}

pub struct Kernel {
    pub name: String,
    /// Its name in the linked module.
    pub symbol: String,
    pub parameters: Vec<SourceParameter>,
    pub hints: String,
    required_group_size: Option<[u32; 3]>,
    required_sub_group_size: Option<u32>,
}

/// The entries of a list that is attached to a kernel.
fn attached<'m>(kernel: Value<'m>, name: &str) -> Vec<Node<'m>> {
    kernel.attached(name).map(Node::entries).unwrap_or_default()
}

fn number(node: Node) -> Option<u32> {
    node.constant()?.int()?.try_into().ok()
}

/// Spells the attribute that is given as a value of the type, and whether that is signed.
fn vector_hint(parts: &[Node]) -> Option<String> {
    let [value, is_signed] = parts else { return None };
    let (ty, sign) = (value.constant()?.ty(), if number(*is_signed) == Some(1) { "" } else { "u" });
    let (sign, name) = match ty.scalar()? {
        ir::Type::F16 => ("", "half"),
        ir::Type::F32 => ("", "float"),
        ir::Type::F64 => ("", "double"),
        ir::Type::Int(8) => (sign, "char"),
        ir::Type::Int(16) => (sign, "short"),
        ir::Type::Int(32) => (sign, "int"),
        _ => (sign, "long"),
    };
    Some(format!("vec_type_hint({sign}{name}{})", ty.lanes().map(|count| count.to_string()).unwrap_or_default()))
}

impl Kernel {
    /// `module` has the layout that counts.
    pub fn new(module: &Module, source: Value, symbol: &str) -> Kernel {
        let lists = ["name", "type", "base_type", "type_qual", "access_qual"]
            .map(|list| attached(source, &format!("kernel_arg_{list}")));
        let numbers = |name| attached(source, name).into_iter().filter_map(number).collect::<Vec<u32>>();
        let spaces = numbers("kernel_arg_addr_space");
        let parameter = |(index, value): (usize, Value)| {
            let [name, type_name, base, qualifiers, access] =
                lists.each_ref().map(|list| list.get(index).and_then(|entry| entry.string()).unwrap_or_default());
            let space = match spaces.get(index) {
                Some(1) => Space::Global,
                Some(2) => Space::Constant,
                Some(3) => Space::Local,
                _ => Space::Private,
            };
            let kind = match space {
                _ if access != "none" => ParameterKind::Image,
                _ if base == "sampler_t" => ParameterKind::Sampler,
                Space::Private => ParameterKind::Value,
                Space::Local => ParameterKind::Local,
                Space::Global | Space::Constant => ParameterKind::Pointer,
            };
            let (size, by_address) = match source.by_value(index as u32) {
                Some(ty) => (module.size_of(ty) as u32, true),
                None if kind == ParameterKind::Image => (8 * ir::image::WORDS as u32, true),
                None => (module.size_of(value.ty()) as u32, false),
            };
            SourceParameter { name, type_name, qualifiers, access, space, kind, size, by_address }
        };
        let size: Vec<String> = numbers("work_group_size_hint").iter().map(u32::to_string).collect();
        let size = (!size.is_empty()).then(|| format!("work_group_size_hint({})", size.join(",")));
        let vector = vector_hint(&attached(source, "vec_type_hint"));
        Kernel {
            hints: size.into_iter().chain(vector).collect::<Vec<_>>().join(" "),
            name: source.name().to_owned(),
            symbol: symbol.to_owned(),
            parameters: source.parameters().enumerate().map(parameter).collect(),
            required_group_size: numbers("reqd_work_group_size").try_into().ok(),
            required_sub_group_size: numbers("intel_reqd_sub_group_size").first().copied(),
        }
    }

    /// Describes the kernel's interface, and defines [`ENTRY`] in a module that has the kernel's code.
    pub fn interface(&self, module: &Module) -> ir::Kernel {
        let mut kernel = ir::Kernel {
            name: self.name.clone(),
            required_group_size: self.required_group_size,
            required_sub_group_size: self.required_sub_group_size,
            ..Default::default()
        };
        let code = module.function(&self.symbol).expect("linking defines each kernel");
        let (b, block) =
            (module.define(module.declare(ENTRY, module.void_type(), &[], &[])), module.declare_bytes(ARGUMENTS, 0, 0));
        let (mut arguments, mut end) = (Vec::new(), 0u32);
        for (&SourceParameter { ref name, kind, size, by_address, .. }, value) in
            self.parameters.iter().zip(code.parameters())
        {
            // An alignment divides the size.
            let offset = end.next_multiple_of(1 << size.trailing_zeros().clamp(3, 7));
            end = offset + size;
            let address = b.at(block, offset);
            arguments.push(if by_address { address } else { b.load(value.ty(), address).aligned(8) });
            if !matches!(kind, ParameterKind::Value | ParameterKind::Sampler) {
                kernel.pointer_names.push((offset, name.clone()));
            }
            kernel.parameters.push(ir::Parameter { name: Some(name.clone()), kind, offset, size });
        }
        kernel.argument_bytes = end.next_multiple_of(8);
        b.call(code, &arguments);
        b.ret(None);
        kernel
    }
}
