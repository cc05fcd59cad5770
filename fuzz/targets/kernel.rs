//! A kernel's source: its signature, its use of arrays, and its rewriting.

#![no_main]

libfuzzer_sys::fuzz_target!(|source: &str| {
    if let Ok(_kernel) = voxmill::Kernel::new(source, "k") {
        // The compiler's line numbers must be the user's.
        #[cfg(fuzzing)]
        assert_eq!(_kernel.rewritten().matches('\n').count(), source.matches('\n').count());
    }
});
