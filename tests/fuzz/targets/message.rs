#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| mcp_bindgen_fuzz::message(text));
