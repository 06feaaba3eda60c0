//! The files of `tests/cases`: Jib text in, result out.
//!
//! A case is a title after `===`, a module, and commands after `$`, each with what it prints: its
//! output, then the first line of each diagnostic. A line after `>` goes to the file `isla.toml`.
//! Each `run` must give the same on the module once it is printed in either form, unless the case
//! has a `print` of its own.

use std::fs;
use std::path::Path;

use crate::command::{folder, jibe, run};

fn outcome(module: &str, config: &str, command: &str) -> String {
    let folder = folder(&[("m", module.as_bytes()), ("isla.toml", config.as_bytes())]);
    let (verb, options) = command.split_once(' ').unwrap_or((command, ""));
    let arguments = format!("{verb} m {options}");
    let (stdout, stderr, status) = run(&mut jibe(folder.path(), arguments.trim_end()), b"");
    assert_eq!(status, i32::from(stderr.contains("error: ")), "{command}: {stderr}");
    let is_heading = |line: &&str| line.starts_with("error: ") || line.starts_with("warning: ");
    stdout + &String::from_iter(stderr.split_inclusive('\n').filter(is_heading))
}

fn differences(case: &str) -> Vec<String> {
    let (title, rest) = case.split_once('\n').unwrap();
    let mut parts = rest.split("\n$ ");
    let head = parts.next().unwrap();
    let (module, config) = head.split_once("\n> ").unwrap_or((head, ""));
    let config = config.replace("\n> ", "\n");
    let printed: Vec<_> = ["jib", "readable"]
        .into_iter()
        .filter(|_| case.contains("\n$ run") && !case.contains("\n$ print"))
        .map(|format| outcome(module, "", &format!("print --format {format}")))
        .collect();

    let mut differences = Vec::new();
    for part in parts {
        let (command, expected) = part.split_once('\n').unwrap_or((part, ""));
        let others = printed.iter().filter(|_| command.starts_with("run"));
        for text in [module].into_iter().chain(others.map(String::as_str)) {
            let found = outcome(text, &config, command);
            if found.trim() != expected.trim() {
                differences.push(format!(
                    "=== {title}\n{text}\n$ {command}\n{found}expected:\n{expected}"
                ));
            }
        }
    }
    differences
}

#[test]
fn every_case_prints_what_it_says() {
    let files = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases")).unwrap();
    let texts: Vec<_> =
        files.map(|file| fs::read_to_string(file.unwrap().path()).unwrap()).collect();
    let cases: Vec<_> = texts.iter().flat_map(|text| text.split("=== ").skip(1)).collect();
    let differences: Vec<_> = cases.iter().flat_map(|case| differences(case)).collect();
    assert!(!cases.is_empty() && differences.is_empty(), "{}", differences.join("\n"));
}
