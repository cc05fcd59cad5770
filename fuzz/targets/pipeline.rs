//! Pipeline text.

#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    match voxmill::Pipeline::new(text) {
        Ok(pipeline) => assert!(voxmill::Pipeline::new(pipeline.text()).is_ok()),
        Err(error) => assert!(!error.to_string().is_empty()),
    }
});
