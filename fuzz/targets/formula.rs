//! Expressions, parsed and then computed on a few pixels.

#![no_main]

use voxmill::{Array, DType, Device};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let types = [
        ("a", DType::F32),
        ("b", DType::Bool),
        ("c", DType::C64),
        ("i", DType::I64),
        ("u", DType::U8),
    ];
    let variables = types.map(|(name, dtype)| {
        (name.to_owned(), Array::full(&Device::cpu(), &[3], 1, dtype).unwrap().into())
    });
    for parse in [voxmill::internal::formula::parse, voxmill::internal::formula::parse_c] {
        let _ = parse(text, &variables).and_then(|formula| formula.eval());
    }
});
