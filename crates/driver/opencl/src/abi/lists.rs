//! The shapes of list that OpenCL's functions take and give.

use ffi::require;

use super::api::{In, Out, Result};
use super::constants::CL_INVALID_VALUE;

/// A list of properties, which ends with a zero and may be null.
pub trait Properties {
    /// Each name with its value.
    fn properties(self) -> Vec<[u64; 2]>;

    /// The list as the program gave it.
    fn whole_list(self) -> Vec<u64>;
}

impl Properties for In<u64> {
    fn properties(self) -> Vec<[u64; 2]> {
        let pair = |index: usize| Some([self.get(2 * index).filter(|name| *name != 0)?, self.get(2 * index + 1)?]);
        (0..).map_while(pair).collect()
    }

    fn whole_list(self) -> Vec<u64> {
        self.properties().into_iter().flatten().chain((!self.is_null()).then_some(0)).collect()
    }
}

/// The three numbers of an origin or a region. `name` is the parameter's.
pub fn triple(numbers: In<usize>, name: &str) -> Result<[u64; 3]> {
    let numbers = numbers.list(3, name)?;
    Ok(std::array::from_fn(|axis| numbers[axis] as u64))
}

/// A query for as many values as there is room for, and for their number.
pub trait AnswerList<T> {
    fn write_list(self, room: u32, count: Out<u32>, values: &[T]) -> Result;
}

impl<T: Copy> AnswerList<T> for Out<T> {
    fn write_list(self, room: u32, count: Out<u32>, values: &[T]) -> Result {
        require!(room > 0 || self.is_null(), CL_INVALID_VALUE, "there is a list to fill, but it has 0 entries");
        self.write_all(&values[..values.len().min(room as usize)]);
        count.write_if_wanted(values.len() as u32);
        Ok(())
    }
}
