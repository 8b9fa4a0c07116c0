#![no_main]

libfuzzer_sys::fuzz_target!(|input: (u8, u8, &[u8])| {
    let (read_size, limit, stream) = input;
    mcp_bindgen_fuzz::lines(stream, read_size.into(), limit.into());
});
