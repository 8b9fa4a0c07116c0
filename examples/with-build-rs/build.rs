fn main() -> Result<(), mcp_bindgen::Error> {
    mcp_bindgen::Builder::new().server("tracker").generate()
}
