//! The load benchmark, with 500 more components linked.

include!(concat!(env!("OUT_DIR"), "/extra.rs"));

fn main() -> Result<(), Box<dyn std::error::Error>> {
    load_benchmark::main()
}
