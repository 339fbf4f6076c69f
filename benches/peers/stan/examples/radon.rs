//! The user's program that the race `rebuild` compiles. It fits the radon model to homes on standard
//! input, each a line of its county from 0, its floor and its log radon.

use ergodic::model::*;
use ergodic::prelude::*;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let text = std::io::read_to_string(std::io::stdin())?;
    let numbers: Vec<f64> = text.split_whitespace().map(str::parse).collect::<Result<_, _>>()?;
    let model = Model::new(|m| {
        let mu_a = m.scalar("mu_a", normal(0.0, 10.0));
        let mu_b = m.scalar("mu_b", normal(0.0, 10.0));
        let sigma_a = m.scalar("sigma_a", half_normal(1.0));
        let sigma_b = m.scalar("sigma_b", half_normal(1.0));
        let sigma_y = m.scalar("sigma_y", half_normal(1.0));
        let a = m.vector("a", 85, normal(mu_a, sigma_a));
        let b = m.vector("b", 85, normal(mu_b, sigma_b));
        for &[county, floor, y] in numbers.as_chunks().0 {
            m.observe(y, normal(a[county as usize] + b[county as usize] * floor, sigma_y));
        }
    })?;
    println!("{}", Run::new().fit(&model)?.summary());
    Ok(())
}
