//! C, C++ and CUDA.

use std::path::{Path, PathBuf};

use jibe::kernel::Shape;
use jibe::lexers::syntax::{Definition, Registry, spans};
use jibe::lexers::{CommentLexer, Language};

use super::{check, tokenizer};
use crate::support::{cpu, skip};

/// What Monaco's definition gets wrong or once did, and then what is particular to CUDA.
pub const CASES: &[&str] = &[
    "‹identifier a›‹delimiter =›‹comment /*c*/›‹number 1›‹delimiter ;›",
    "‹identifier a›‹delimiter +›‹comment //c›",
    "‹identifier a›‹delimiter ->›‹identifier b›‹delimiter ::›‹identifier c›",
    "‹identifier x›‹delimiter =-›‹number 1› ‹identifier a›‹delimiter <=›‹identifier b›",
    "‹number.float 1.f› ‹number.float 0x1p-3› ‹number.float 1'000.5› ‹number.float 1.5f16›",
    "‹number 1uz› ‹number 12_km› ‹number.hex 0xe'f› ‹number.octal 017› ‹number.binary 0b1›",
    r#"‹string "›‹string.escape \101\?›‹string "› ‹string '›‹string.escape \101›‹string '›"#,
    r#"‹string u8"s"› ‹string L'a'› ‹string 'ab'› ‹string.invalid "open›"#,
    "‹keyword.directive.include #include› ‹identifier HDR›\n‹keyword.int int›",
    "‹comment /*c*/›‹keyword.directive  #define› ‹identifier A›",
    "‹keyword.directive.include #include_next› ‹keyword.directive.include.begin <›\
     ‹string.include.identifier a//b.h›‹keyword.directive.include.end >›",
    "‹comment // a\\›\n\n‹keyword.int int›",
    "‹comment // a\\›\r\n‹comment b›\r\n‹identifier c›",
    r#"‹string.raw.begin R"a.b(›‹string.raw x›‹string.raw.end )a.b"› ‹keyword.int int›"#,
    "‹identifier a›‹delimiter.square [[]›‹delimiter.curly {›‹keyword.return return› ‹number 0›\
     ‹delimiter ;›‹delimiter.curly }›‹delimiter.parenthesis ()›‹delimiter.square ]›‹delimiter ;›",
    r#"‹annotation [[a›‹delimiter.parenthesis (›‹string "]] using"›‹delimiter.parenthesis )›‹annotation ]]›"#,
    "‹delimiter.square [[›‹delimiter &›‹delimiter.square ]› ‹annotation [[x›]‹delimiter ;› ‹keyword.int int›",
    r#"‹string "›‹string.escape.invalid \u›‹string 12 ›‹string.escape \u00e9›‹string "›"#,
    "‹identifier été›",
    r#"‹string.raw.begin R""(›‹string.raw a›‹string.raw.end )""› ‹keyword.int int›"#,
    r#"‹string.raw.begin R"[(›‹string.raw a›‹string.raw.end )["› ‹keyword.int int›"#,
    r#"‹string.raw.begin R"(›‹string.raw a›‹string.raw.end )"›‹string "b"› ‹keyword.int int›"#,
    "‹string.raw.begin R\"x(›‹string.raw )\"›\n‹string.raw )y\"›‹string.raw.end )x\"›",
    "‹keyword.--global-- __global__› ‹identifier __constant__›‹delimiter.angle <<<›",
];

#[test]
fn cases_come_out_as_in_cpp() {
    let cuda = tokenizer(&Definition::cuda());
    CASES.iter().for_each(|case| check(&cuda, case));
    check(&tokenizer(&Definition::c()), r#"‹identifier class› ‹identifier R›‹string "(a)"›"#);
}

#[test]
fn deriving_edits_a_copy() {
    let cpp = Definition::cpp();
    let mut child = cpp.derive("child", ".x");
    child.add_words("keywords", ["int", "new_word", "new_word"]);
    child.remove_words("keywords", ["class", "while", "absent"]);
    child.rules_mut("root").clear();
    let count = |definition: &Definition| definition.word_lists["keywords"].len();
    assert_eq!([&cpp, &child, &Definition::cuda()].map(count), [181, 180, 188]);
    assert_eq!(cpp, Definition::cpp());

    let registry = Registry::default();
    let id = |path| registry.for_path(Path::new(path)).map(|it| it.id.as_str());
    assert_eq!(
        ["a.c", "a.C", "a.CU", "a.rs"].map(id),
        [Some("c"), Some("c++"), Some("cuda"), None]
    );
}

/// The files below a folder, in order.
pub fn files_in(folder: &Path, is_wanted: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
    let walk = ignore::WalkBuilder::new(folder).sort_by_file_name(Ord::cmp).build();
    walk.flatten().map(|it| it.into_path()).filter(|it| it.is_file() && is_wanted(it)).collect()
}

#[test]
fn comments_agree_with_the_mask() {
    let Some(headers) = std::env::var_os("JIBE_HEADERS") else {
        return skip("the comparison with the mask", "JIBE_HEADERS does not name 5,000 headers");
    };
    let paths = files_in(Path::new(&headers), |path| Language::of_path(path).is_some());
    assert!(paths.len() >= 5000);
    let (cpp, lexer) = (tokenizer(&Definition::cpp()), CommentLexer::new(&cpu(Shape::CPU)));
    let differs = |path: &&PathBuf| {
        let text = std::fs::read(path).unwrap();
        let mask = lexer.mask(Language::Cpp, &text).unwrap().to_vec::<u8>();
        spans(&cpp.tokenize(&text).unwrap(), text.len()).any(|(mut bytes, class)| {
            let is_comment = cpp.grammar()[class].starts_with("comment");
            bytes.any(|at| (mask[at] > 0) != is_comment && !b"\r\n".contains(&text[at]))
        })
    };
    let different = Vec::from_iter(paths.iter().step_by(paths.len() / 5000).filter(differs));
    assert!(different.is_empty(), "{different:?}");
}
