//! Misuse of the derive, and what the compiler says of it.

#[test]
fn a_mistake_is_an_error_on_its_attribute_or_field() {
    let version = std::process::Command::new("rustc").arg("-V").output().unwrap().stdout;
    if !version.starts_with(format!("rustc {}", env!("CARGO_PKG_RUST_VERSION")).as_bytes()) {
        assert!(std::env::var_os("JIBE_NO_SKIP").is_none(), "this compiler's wording may differ");
        let why = "skipped the expected compile errors: they are in another compiler's wording\n";
        return std::io::Write::write_all(&mut std::io::stderr(), why.as_bytes()).unwrap();
    }
    trybuild::TestCases::new().compile_fail("tests/mistakes/*.rs");
}
