//! `build-cost [TYPES]` prints the build cost alone, without the load benchmark around it.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let types = std::env::args().nth(1).map_or(Ok(build_cost::TYPES), |types| types.parse())?;
    let cost = build_cost::measure(types)?;
    println!("a component       {:.0} ms", cost.component);
    println!("serde_json alone  {:.0} ms", cost.plain);
    println!("ratio             {:.2}", cost.component / cost.plain);
    println!("target            {:.2}", build_cost::TARGET);
    Ok(())
}
