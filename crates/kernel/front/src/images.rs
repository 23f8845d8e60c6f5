//! Reading and writing images, for every source language.
//!
//! An image is the address of its description ([`ir::image::Word`]) and a sampler is its bits. Services of the
//! engine say where texels lie and convert them; the bytes move by ordinary copies, which get every check.

use ir::image::{Step, Word};
use rustc_hash::FxHashMap;

use crate::form::{Intrinsic, Meaning};

/// Writes an instruction whose result has a type, and gives the type, a space and the value.
pub type Emit<'a> = &'a mut dyn FnMut(&str, String) -> String;

const FUNCTIONS: &str = "
declare { i64, float, i32 } @image.Locate(i64, i64, i64, i64, i64, i64, i64, i64, i32, <4 x i32>, i32) nounwind
declare <4 x i32> @image.Decode(i64, i64, <2 x i64>, i32) nounwind
declare <2 x i64> @image.Encode(i64, i64, <4 x i32>) nounwind

define internal <4 x i32> @image.read(ptr %image, i64 %sampler, i32 %is_float, <4 x i32> %at) {
start:
  %texel = alloca <2 x i64>
  DESCRIPTION
  br label %locate
locate:
  %tap = phi i32 [0, %start], [%next, %add]
  %sum = phi <4 x float> [zeroinitializer, %start], [%new_sum, %add]
  %place = call { i64, float, i32 } @image.Locate(LAYOUT, i64 %sampler, i32 %is_float, <4 x i32> %at, i32 %tap)
  %offset = extractvalue { i64, float, i32 } %place, 0
  %weight = extractvalue { i64, float, i32 } %place, 1
  %taps = extractvalue { i64, float, i32 } %place, 2
  %is_border = icmp slt i64 %offset, 0
  store <2 x i64> zeroinitializer, ptr %texel
  br i1 %is_border, label %decode, label %fetch
fetch:
  %address = getelementptr i8, ptr %Data, i64 %offset
  call void @llvm.memcpy.p0.p0.i64(ptr %texel, ptr %address, i64 %TexelBytes, i1 false)
  br label %decode
decode:
  %bytes = load <2 x i64>, ptr %texel
  %border = zext i1 %is_border to i32
  %colour = call <4 x i32> @image.Decode(i64 %Order, i64 %DataType, <2 x i64> %bytes, i32 %border)
  %is_alone = icmp eq i32 %taps, 1
  br i1 %is_alone, label %alone, label %add
alone:
  ret <4 x i32> %colour
add:
  %floats = bitcast <4 x i32> %colour to <4 x float>
  %first = insertelement <4 x float> zeroinitializer, float %weight, i32 0
  %weights = shufflevector <4 x float> %first, <4 x float> %first, <4 x i32> zeroinitializer
  %share = fmul <4 x float> %floats, %weights
  %new_sum = fadd <4 x float> %sum, %share
  %next = add i32 %tap, 1
  %is_last = icmp eq i32 %next, %taps
  br i1 %is_last, label %mixed, label %locate
mixed:
  %result = bitcast <4 x float> %new_sum to <4 x i32>
  ret <4 x i32> %result
}

define internal void @image.write(ptr %image, <4 x i32> %at, <4 x i32> %colour) {
  %texel = alloca <2 x i64>
  DESCRIPTION
  ; Channels that the image lacks need not have been set.
  %mask = trunc i64 %Channels to i4
  %present = bitcast i4 %mask to <4 x i1>
  %kept = select <4 x i1> %present, <4 x i32> %colour, <4 x i32> zeroinitializer
  %bytes = call <2 x i64> @image.Encode(i64 %Order, i64 %DataType, <4 x i32> %kept)
  store <2 x i64> %bytes, ptr %texel
  %place = call { i64, float, i32 } @image.Locate(LAYOUT, i64 0, i32 0, <4 x i32> %at, i32 0)
  %offset = extractvalue { i64, float, i32 } %place, 0
  %address = getelementptr i8, ptr %Data, i64 %offset
  call void @llvm.memcpy.p0.p0.i64(ptr %address, ptr %texel, i64 %TexelBytes, i1 false)
  ret void
}
";

/// Adds the functions that [`read`] and [`write`] call to a module's text, once.
pub fn supply(text: &mut String, meanings: &mut FxHashMap<String, Meaning>) {
    if meanings.contains_key("image.Locate") {
        return;
    }
    for step in [Step::Locate, Step::Decode, Step::Encode] {
        meanings.insert(format!("image.{step:?}"), Meaning::Intrinsic(Intrinsic::Image(step)));
    }
    let load = |word: Word| {
        let ty = if word == Word::Data { "ptr" } else { "i64" };
        format!(
            "%at_{word:?} = getelementptr i64, ptr %image, i64 {}\n  %{word:?} = load {ty}, ptr %at_{word:?}\n  ",
            word as usize
        )
    };
    let layout = Word::LAYOUT.map(|word| format!("i64 %{word:?}")).join(", ");
    text.push_str(&FUNCTIONS.replace("DESCRIPTION", &Word::ALL.map(load).concat()).replace("LAYOUT", &layout));
}

/// The number of elements of a type, or of the type that a value starts with, and their type.
fn shape(text: &str) -> (Option<usize>, &str) {
    match text.strip_prefix('<').and_then(|vector| vector.split_once('>')?.0.split_once(" x ")) {
        Some((count, element)) => (count.parse().ok(), element),
        None => (None, text.split(' ').next().unwrap_or_default()),
    }
}

/// Converts the elements of a vector of four to or from those of 32 bits.
fn resize(emit: Emit, value: String, element: &str) -> String {
    let how = match (shape(&value).1, element) {
        (from, to) if from == to => return value,
        ("half", "float") => "fpext",
        ("float", "half") => "fptrunc",
        ("float", _) | (_, "float") => "bitcast",
        ("i64", _) | (_, "i8" | "i16") => "trunc",
        _ => "sext",
    };
    emit(&format!("<4 x {element}>"), format!("{how} {value} to <4 x {element}>"))
}

/// The bits of the first elements of a scalar or a vector, and zeros.
fn padded(emit: Emit, value: &str, most: usize) -> String {
    let (count, element) = shape(value);
    let ty = format!("<4 x {element}>");
    let mut wide = match count {
        None => emit(&ty, format!("insertelement {ty} zeroinitializer, {value}, i32 0")),
        Some(count) => {
            let mask = [0, 1, 2, 3]
                .map(|index| format!("i32 {}", if index < count.min(most) { index } else { count }))
                .join(", ");
            emit(&ty, format!("shufflevector {value}, <{count} x {element}> zeroinitializer, <4 x i32> <{mask}>"))
        }
    };
    if element == "half" {
        wide = resize(emit, wide, "float");
    }
    resize(emit, wide, "i32")
}

pub fn read(emit: Emit, image: &str, sampler: Option<&String>, at: &str, result: &str) -> String {
    let is_float = u8::from(!shape(at).1.starts_with('i'));
    let (at, sampler) = (padded(emit, at, 3), sampler.map_or("i64 0", String::as_str));
    let mut colour = emit("<4 x i32>", format!("call <4 x i32> @image.read({image}, {sampler}, i32 {is_float}, {at})"));
    let (count, element) = shape(result);
    if element == "half" {
        colour = resize(emit, colour, "float");
    }
    let colour = resize(emit, colour, element);
    if count.is_some() { colour } else { emit(result, format!("extractelement {colour}, i32 0")) }
}

pub fn write(emit: Emit, image: &str, at: &str, colour: &str) -> String {
    let (at, colour) = (padded(emit, at, 3), padded(emit, colour, 4));
    emit("void", format!("call void @image.write({image}, {at}, {colour})"))
}
