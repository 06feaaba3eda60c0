//! Whole models as machine code. `JIBE_SEEDS=0..5000` tries more random programs.

mod differential;
#[allow(dead_code)]
#[path = "../../../passes/tests/optimise/host.rs"]
mod host;

#[test]
fn random_programs_do_what_they_do_on_the_interpreter() {
    let seeds = std::env::var("JIBE_SEEDS").unwrap_or_else(|_| "0..30".to_owned());
    let (first, end) = seeds.split_once("..").unwrap();
    let seeds = first.parse().unwrap()..end.parse().unwrap();
    let problems = seeds.filter_map(|seed| differential::check_random_program(seed).err());
    let problems = Vec::from_iter(problems);
    assert!(problems.is_empty(), "{}", problems.join("\n"));
}
