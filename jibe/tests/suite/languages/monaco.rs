//! Against Monaco's own tokenizer, under Node.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use jibe::lexers::oracle::hard_source;
use jibe::lexers::syntax::{Definition, spans};
use serde_json::{Value, json};

use super::builtin::{CASES, files_in};
use super::{parse, tokenizer, unmarked};
use crate::command::folder;
use crate::support::skip;

const REPOSITORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");
const SWIG_EXAMPLES: &str = "/usr/share/doc/swig4.0-examples";

/// A byte to which the two give different classes.
#[derive(Debug)]
struct Difference {
    line: String,
    byte: char,
    own: String,
    monacos: String,
}

fn monaco() -> Option<PathBuf> {
    let package = std::env::var_os("JIBE_MONACO").map(PathBuf::from);
    package.ok_or_else(|| skip("Monaco", "JIBE_MONACO does not name its package")).ok()
}

fn monarch(arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> String {
    let script = Path::new(REPOSITORY).join("tools/monarch.mjs");
    let output = Command::new("node").arg(script).args(arguments).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Monaco reads UTF-16, so only text that is the same there is compared.
fn samples(folder: impl AsRef<Path>, ending: &str) -> Vec<PathBuf> {
    let is_plain = |text: String| !text.contains(|it| it == '\u{feff}' || it > '\u{ffff}');
    let paths = files_in(folder.as_ref(), |path| {
        path.to_string_lossy().ends_with(ending) && fs::read_to_string(path).is_ok_and(is_plain)
    });
    if paths.is_empty() {
        skip("some real files", format!("{} has no *{ending}", folder.as_ref().display()));
    }
    paths
}

fn differences(own: &Definition, monacos: &str, paths: &[PathBuf]) -> Vec<Difference> {
    let folder = folder(&[("language.json", monacos.as_bytes())]);
    let arguments = ["tokenize".into(), folder.path().join("language.json")];
    let (output, tokenizer) = (monarch(arguments.iter().chain(paths)), tokenizer(own));
    assert_eq!(output.lines().count(), paths.len());
    let mut differences = Vec::new();
    for (path, line) in paths.iter().zip(output.lines()) {
        let text = fs::read(path).unwrap();
        let starts: Vec<(usize, String)> = serde_json::from_str(line).unwrap();
        let mut current = 0;
        for (bytes, class) in spans(&tokenizer.tokenize(&text).unwrap(), text.len()) {
            for at in bytes {
                current += usize::from(starts.get(current + 1).is_some_and(|next| next.0 == at));
                let (own, monacos) = (&tokenizer.grammar()[class], &starts[current].1);
                if own != monacos {
                    let start =
                        text[..at].iter().rposition(|&it| it == b'\n').map_or(0, |it| it + 1);
                    let line = text[start..].split(|&it| it == b'\n').next().unwrap();
                    let line = String::from_utf8_lossy(line).into_owned();
                    let (byte, own, monacos) = (text[at].into(), own.into(), monacos.clone());
                    differences.push(Difference { line, byte, own, monacos });
                }
            }
        }
    }
    differences
}

fn assert_none(differences: &[Difference]) {
    let some = Vec::from_iter(differences.iter().step_by(differences.len() / 30 + 1));
    assert!(some.is_empty(), "{} bytes differ, such as {some:#?}", differences.len());
}

fn cpp_and_cuda_samples() -> Vec<PathBuf> {
    [samples("/usr/include/c++", ""), samples("/usr/include/cub", ".cuh")].concat()
}

/// Whether it is one of the mistakes that `docs/languages.md` lists.
fn is_monacos_mistake(Difference { line, byte, own, monacos }: &Difference) -> bool {
    let [own, monacos] = [own, monacos].map(|class| class.trim_end_matches(".cu"));
    let has_swallowed_comment = || {
        "=<>!~?:&|+-*^%"
            .chars()
            .any(|it| ["//", "/*"].iter().any(|open| line.contains(&format!("{it}{open}"))))
    };
    match (own, monacos) {
        ("delimiter" | "delimiter.angle", "") => true,
        ("delimiter", "delimiter.angle") => line.contains(&format!("{byte}=")),
        ("string.escape", "string.escape.invalid" | "string") => true,
        ("string", "identifier") => "uUL8".contains(*byte),
        ("string" | "string.escape", _) if line.contains("[[") || line.contains("'\\") => true,
        (_, "identifier" | "delimiter" | "number" | "number.hex" | "number.octal")
            if own.starts_with("number") =>
        {
            true
        }
        ("comment" | "comment.doc", _) => has_swallowed_comment(),
        _ => line.contains("include_next"),
    }
}

#[test]
fn cuda_is_monacos_cpp_but_for_its_mistakes() {
    let Some(_) = monaco() else { return };
    let cuda = Definition::cuda();
    let mut monacos: Value = serde_json::from_str(&monarch(["dump", "cpp"])).unwrap();
    (monacos["keywords"], monacos["tokenPostfix"]) =
        (json!(cuda.word_lists["keywords"]), json!(".cu"));
    // After `#include MACRO`, Monaco is wrong about whole lines.
    let is_computed = |line: &str| {
        let rest = line.trim_start().strip_prefix('#').map(str::trim_start);
        let name = rest.and_then(|rest| rest.strip_prefix("include"));
        name.is_some_and(|name| !name.contains(['<', '"']))
    };
    let mut paths = cpp_and_cuda_samples();
    paths.retain(|path| !fs::read_to_string(path).unwrap().lines().any(is_computed));
    let mut differences = differences(&cuda, &monacos.to_string(), &paths);
    differences.retain(|difference| !is_monacos_mistake(difference));
    assert_none(&differences);
}

#[test]
fn exported_cuda_tokenizes_the_same_in_monaco() {
    let Some(_) = monaco() else { return };
    let (folder, mut rng) = (folder(&[]), fastrand::Rng::with_seed(3));
    let random =
        (0..300).map(|_| hard_source(&mut rng, 200).into_iter().filter(u8::is_ascii).collect());
    for (index, text) in
        CASES.iter().map(|case| unmarked(case).into_bytes()).chain(random).enumerate()
    {
        fs::write(folder.path().join(index.to_string()), text).unwrap();
    }
    let mut paths = files_in(folder.path(), |_| true);
    paths.extend(cpp_and_cuda_samples().into_iter().step_by(4));
    let cuda = Definition::cuda();
    assert_none(&differences(&cuda, &cuda.to_json().to_string(), &paths));
}

#[test]
fn monacos_other_languages_load_and_match() {
    let Some(package) = monaco() else { return };
    let typescript =
        [samples(&package, "editor.api.d.ts"), samples(package.join("esm/vs/base/common"), ".js")];
    let languages = [
        ("cpp", samples("/usr/include/cub/warp", ".cuh")),
        ("python", samples(SWIG_EXAMPLES, ".py")),
        ("rust", samples(Path::new(REPOSITORY).join("lexers/src"), ".rs")),
        ("go", samples(SWIG_EXAMPLES, ".go")),
        ("java", samples(SWIG_EXAMPLES, ".java")),
        ("typescript", typescript.concat()),
    ];
    for (name, paths) in languages {
        let json = monarch(["dump", name]);
        assert_none(&differences(&parse(&json), &json, &paths));
    }
}
