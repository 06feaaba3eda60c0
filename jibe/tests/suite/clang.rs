//! Real headers, against clang.

use std::path::Path;
use std::process::Command;

use crate::support::{has_vulkan, skip};

#[test]
fn real_headers_agree_with_clang() {
    let Some(headers) = std::env::var_os("JIBE_HEADERS") else {
        return skip(
            "the comparison with clang",
            "JIBE_HEADERS does not name a folder of 5,000 headers",
        );
    };
    let python = || {
        let mut python = Command::new("python3");
        python.arg("-B").current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../tools"));
        python
    };
    if !python()
        .args(["-c", "import clang_mask"])
        .output()
        .is_ok_and(|output| output.status.success())
    {
        return skip("the comparison with clang", "it needs python3 and libclang");
    }
    for (language, count) in [("c++", "5000"), ("c", "1000")].into_iter().filter(|_| has_vulkan()) {
        let arguments = ["compare_with_clang.py", env!("CARGO_BIN_EXE_jibe"), language, count];
        let output = python().args(arguments).arg(&headers).output().unwrap();
        assert!(
            output.status.success(),
            "{}",
            String::from_utf8_lossy(&[output.stdout, output.stderr].concat())
        );
    }
}
