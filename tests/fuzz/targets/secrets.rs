#![no_main]

libfuzzer_sys::fuzz_target!(|input: (&str, &str)| mcp_bindgen_fuzz::secrets(input.0, input.1));
