//! Narrows the checks to some launches.

use clap::Args;
use clap::builder::NonEmptyStringValueParser;
use protocol::Selection;

#[derive(Args)]
#[command(next_help_heading = "Which launches are checked")]
pub struct Filter {
    /// Only kernels whose readable or mangled name holds one of these
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = NonEmptyStringValueParser::new())]
    include_kernels: Vec<String>,
    /// No kernel whose readable or mangled name holds one of these
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = NonEmptyStringValueParser::new())]
    exclude_kernels: Vec<String>,
    /// Not the first N launches of those kernels in each process
    #[arg(long, value_name = "N", default_value_t = 0)]
    launch_skip: u64,
    /// Only the next N launches [default: all]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    launch_count: Option<u64>,
}

impl Filter {
    pub fn selection(&self) -> Selection {
        let by_name = !self.include_kernels.is_empty() || !self.exclude_kernels.is_empty();
        Selection { by_name, skip: self.launch_skip, count: self.launch_count }
    }

    pub fn is_set(&self) -> bool {
        self.selection() != Selection::default()
    }

    pub fn wants(&self, kernel: &str) -> bool {
        let readable = report::names::readable(kernel);
        let is_in = |list: &[String]| list.iter().any(|part| kernel.contains(part) || readable.contains(part.trim()));
        (self.include_kernels.is_empty() || is_in(&self.include_kernels)) && !is_in(&self.exclude_kernels)
    }
}
