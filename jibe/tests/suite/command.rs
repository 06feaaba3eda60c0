//! The `jibe` command.

use std::fs;
use std::io::{Read, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use expect_test::{Expect, expect};
use tempfile::TempDir;

pub fn folder(files: &[(&str, &[u8])]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, contents) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }
    folder
}

pub fn jibe(folder: &Path, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_jibe"));
    command.args(arguments.split(' ')).current_dir(folder).env_remove("CLICOLOR_FORCE");
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

/// Standard output, standard error and the status.
pub fn run(command: &mut Command, stdin: &[u8]) -> (String, String, i32) {
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(stdin).unwrap();
    let output = child.wait_with_output().unwrap();
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    (text(&output.stdout), text(&output.stderr), output.status.code().unwrap())
}

pub fn check(files: &[(&str, &[u8])], arguments: &str, expected: Expect) {
    let (stdout, stderr, status) = run(&mut jibe(folder(files).path(), arguments), b"");
    expected.assert_eq(&format!("{}{stderr}status {status}\n", stdout.replace('\r', "<CR>")));
}

const SOURCES: &[(&str, &[u8])] = &[
    ("a.c", b"\xEF\xBB\xBF/*1*//*\r\n2*/ \"\xE9//\"\r\n// 3"),
    ("empty.c", b""),
    ("b.h", b"R\"(\")\"\0// 4\n"),
];

#[test]
fn each_format() {
    check(
        SOURCES,
        "mask a.c empty.c b.h",
        expect![[r#"
        a.c:1:1: /*1*/
        a.c:1:6: /*<CR>
        2*/
        a.c:3:1: // 3
        b.h:1:8: // 4
        status 0
    "#]],
    );
    check(
        SOURCES,
        "mask --format ranges a.c empty.c b.h",
        expect![[r#"
        a.c:3-8
        a.c:8-15
        a.c:23-27
        b.h:7-11
        status 0
    "#]],
    );
    check(
        SOURCES,
        "mask --format digits a.c empty.c b.h",
        expect![[r#"
        000211112111111000000002111

        000000021110
        status 0
    "#]],
    );
    check(
        SOURCES,
        "mask --format json a.c empty.c b.h",
        expect![[r#"
        [
        {"path":"a.c","language":"c","comments":[{"start":3,"end":8},{"start":8,"end":15},{"start":23,"end":27}],"length":27},
        {"path":"empty.c","language":"c","comments":[],"length":0},
        {"path":"b.h","language":"c++","comments":[{"start":7,"end":11}],"length":12}
        ]
        status 0
    "#]],
    );
    check(
        SOURCES,
        "mask --format digits --lang c b.h",
        expect![[r#"
        000000000000
        status 0
    "#]],
    );
    check(
        &[("a.c", b"a/* b */c // d\r\n")],
        "strip a.c",
        expect![[r#"
        a c  <CR>
        status 0
    "#]],
    );
}

#[test]
fn a_folder_gives_its_source_files_that_are_not_ignored() {
    let names = [
        "src/b.cu",
        "src/a.c",
        "src/.hidden/c.h",
        "src/notes.txt",
        "src/built/d.c",
        "src/skip.c",
        "src/vendored/.git/e.c",
    ];
    let mut files: Vec<(&str, &[u8])> = names.map(|name| (name, b"//".as_slice())).into();
    files.push((".gitignore", b"built/\nskip.c\n"));
    check(
        &files,
        "mask --format ranges src src/notes.txt",
        expect![[r#"
        src/.hidden/c.h:0-2
        src/a.c:0-2
        src/b.cu:0-2
        src/notes.txt:0-2
        status 0
    "#]],
    );
}

#[test]
fn a_file_that_cannot_be_read_is_named_and_the_rest_are_done() {
    let wide = |encode: fn(u16) -> [u8; 2], text: &str| {
        text.encode_utf16().flat_map(encode).collect::<Vec<_>>()
    };
    let [little, big] =
        [u16::to_le_bytes, u16::to_be_bytes].map(|encode| wide(encode, "\u{feff}// a"));
    let [bare, chinese] = [
        "#pragma once\n// \u{41f}\u{440}\u{438}\u{432}\u{435}\u{442}",
        "// \u{6ce8}\u{91ca}\u{6ce8}\u{91ca}\u{6ce8}",
    ]
    .map(|text| wide(u16::to_le_bytes, text));
    let files: [(&str, &[u8]); 5] =
        [("a.c", b"//"), ("le.c", &little), ("be.c", &big), ("bare.c", &bare), ("zh.c", &chinese)];
    check(
        &files,
        "mask --format json missing\u{1b}.c le.c be.c bare.c zh.c a.c",
        expect![[r#"
        [
        {"path":"a.c","language":"c","comments":[{"start":0,"end":2}],"length":2}
        ]
        error: missing\u{1b}.c: No such file or directory (os error 2)
        error: le.c: this file is UTF-16; convert it to UTF-8 first, with `iconv`
        error: be.c: this file is UTF-16; convert it to UTF-8 first, with `iconv`
        error: bare.c: this file is UTF-16; convert it to UTF-8 first, with `iconv`
        error: zh.c: this file is UTF-16; convert it to UTF-8 first, with `iconv`
        status 1
    "#]],
    );
}

#[test]
fn a_comment_is_reported_once_however_many_batches_it_spans() {
    let source =
        [b"\r\n".repeat(10 << 20), b"a/*".to_vec(), vec![b'x'; 40 << 20], b"*///".to_vec()]
            .concat();
    let folder = folder(&[("a.c", &source)]);
    let (ranges, ..) = run(&mut jibe(folder.path(), "mask --format ranges -"), &source);
    assert_eq!(ranges, "-:20971521-62914565\n-:62914565-62914567\n");
    let (text, ..) = run(&mut jibe(folder.path(), "mask a.c"), b"");
    assert_eq!(text.replace('x', ""), "a.c:10485761:2: /**/\na.c:10485761:41943046: //\n");
}

#[test]
fn a_closed_pipe_is_no_error() {
    let folder = folder(&[("a.c", &b"// a\n".repeat(20_000))]);
    let mut child = jibe(folder.path(), "mask a.c").spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 1]).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), &output.stderr[..]), (Some(0), &b""[..]));
}

#[test]
fn without_a_driver_only_a_named_device_fails() {
    let folder = folder(&[]);
    let without_driver = |arguments, stdin| {
        let missing = folder.path().join("no driver.json");
        run(
            jibe(folder.path(), arguments)
                .env("VK_ICD_FILENAMES", &missing)
                .env("VK_DRIVER_FILES", &missing),
            stdin,
        )
    };
    let (stdout, stderr, status) = without_driver("mask --device vulkan -", b"");
    assert!(
        stdout.is_empty() && stderr.starts_with("error: no Vulkan driver was found") && status == 1,
        "{stderr}"
    );
    assert_eq!(
        without_driver("mask --format digits -", b"a//"),
        ("021\n".into(), String::new(), 0)
    );
    for arguments in ["mask --format ranges -", "mask --device cpu --format ranges -"] {
        assert_eq!(
            without_driver(arguments, &[b'/'; 200_000]),
            ("-:0-200000\n".into(), String::new(), 0)
        );
    }
    let (stdout, _, status) = without_driver("devices", b"");
    assert!(
        stdout.contains("unavailable: no Vulkan driver")
            && stdout.contains("code on")
            && stdout.contains("interp")
            && status == 0,
        "{stdout}"
    );
}

#[test]
fn kernels_are_shown_on_request() {
    let folder = folder(&[("a.c", b"//")]);
    let (stdout, stderr, _) = run(&mut jibe(folder.path(), "mask --show-kernels a.c"), b"");
    assert_eq!(stdout, "a.c:1:1: //\n");
    let sections: Vec<_> = stderr.split("// lex: ").skip(1).collect();
    assert!(
        sections[0].contains("$classify")
            && !sections[1].contains("$classify")
            && sections[2].contains("OpEntryPoint")
    );
    let on_cpu = "mask --device cpu --show-kernels=optimised a.c";
    assert!(run(&mut jibe(folder.path(), on_cpu), b"").1.contains("$classify"));
}

#[test]
fn bad_usage_has_status_two() {
    for arguments in ["mask", "mask --lang rust a.c", "mask --format xml a.c", "frobnicate"] {
        assert_eq!(run(&mut jibe(Path::new("."), arguments), b"").2, 2, "{arguments}");
    }
}

#[test]
fn files_stay_apart_in_the_output() {
    let files: &[(&str, &[u8])] =
        &[("a.h", b"#endif // X"), ("b.c", b"x\n"), ("wide.c", b"/\0\0\0/\0\0\0")];
    check(files, "strip a.h b.c a.h", expect![["#endif  \nx\n#endif  status 0\n"]]);
    let (digits, _, status) =
        run(&mut jibe(folder(files).path(), "mask --format digits b.c wide.c b.c"), b"");
    assert_eq!((&*digits, status), ("00\n\n00\n", 1));
}

#[test]
fn an_ignore_file_above_a_repository_does_not_reach_into_it() {
    let files: &[(&str, &[u8])] =
        &[(".gitignore", b"*"), ("project/.git/HEAD", b""), ("project/a.c", b"//")];
    check(files, "mask project", expect![["project/a.c:1:1: //\nstatus 0\n"]]);
}

#[test]
fn the_output_is_never_an_input() {
    let folder = folder(&[("a.c", b"a//\n"), ("out.c", b"old\n")]);
    let append_to_out = |arguments| {
        let out = fs::OpenOptions::new().append(true).open(folder.path().join("out.c")).unwrap();
        run(jibe(folder.path(), arguments).stdout(out), b"")
    };
    assert_eq!(append_to_out("strip .").2, 0);
    assert_eq!(append_to_out("strip out.c").1, "error: out.c: this file is also the output\n");
    assert_eq!(fs::read(folder.path().join("out.c")).unwrap(), b"old\na \n");
}

#[test]
fn each_command_has_an_example_and_is_completed() {
    let output = |arguments: &str| run(&mut jibe(Path::new("."), arguments), b"").0;
    let (help, script) = (output("--help"), output("completions fish"));
    let rows = help.lines().skip_while(|&line| line != "Commands:").skip(1);
    let names = rows.map_while(|row| row.split_whitespace().next()).filter(|&it| it != "help");
    let names = Vec::from_iter(names);
    assert!(names.contains(&"sweep"), "{help}");
    for name in names {
        assert!(output(&format!("{name} --help")).contains(&format!("\n  jibe {name}")), "{name}");
        assert!(script.contains(&format!("-a \"{name}\"")), "{name}");
    }
}

#[test]
fn an_endless_file_is_refused() {
    let error = jibe::read_jib(std::io::repeat(b' ')).unwrap_err();
    assert_eq!(error.to_string(), "it is longer than the limit of 1 GB");
}

#[cfg(unix)]
#[test]
fn the_commands_of_the_readme_work() {
    let (root, folder) = (Path::new(env!("CARGO_MANIFEST_DIR")).join(".."), folder(&[]));
    for name in ["examples", "jibe"] {
        std::os::unix::fs::symlink(root.join(name), folder.path().join(name)).unwrap();
    }
    let readme = fs::read_to_string(root.join("README.md")).unwrap();
    let lines = Vec::from_iter(readme.lines().filter_map(|line| line.strip_prefix("jibe ")));
    assert!(!lines.is_empty());
    for line in lines {
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!("\"$0\" {line}"), env!("CARGO_BIN_EXE_jibe")]);
        let output = shell.current_dir(folder.path()).output().unwrap();
        assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
    }
}
