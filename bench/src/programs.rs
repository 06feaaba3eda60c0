//! `jibe run` on programs that Sail compiled, beside Sail's own C back end.

use std::path::Path;

use anyhow::Result;

use crate::command::{jibe, process, yardstick};
use crate::measure::{best_times, heading, time_row};

/// The yardsticks that each takes to run, once `sail -c -O` and `gcc -O2` have compiled it.
const WORK: [(&str, f64); 4] =
    [("work_crc32", 4.5), ("work_sha256", 4.5), ("work_cpu", 5.1), ("work_sort", 5.0)];

pub fn whole_commands(corpus: &Path) -> Result<()> {
    let (jibe, folder) =
        (jibe()?, Path::new(env!("CARGO_MANIFEST_DIR")).join("../jibe/tests/programs"));
    heading("`jibe run`, with parsing and compiling");
    let mut product = 1.0;
    for (name, yardsticks) in WORK {
        let path = folder.join(name).with_extension("ir");
        let times = best_times(&mut [process(&jibe, &["run"], &path), yardstick(corpus)])?;
        time_row(name, times[0], "Sail's C, by the yardstick", yardsticks * times[1]);
        product *= yardsticks * times[1] / times[0];
    }
    println!("| the geometric mean | | | | {:.2} |", f64::powf(product, 1.0 / WORK.len() as f64));

    heading("Short runs");
    let decode = ["run", "--fn", "ext_decode", "0x00500093"];
    for (arguments, path) in [
        (&["run"][..], folder.join("loops.ir")),
        (&["run"][..], folder.join("mapping_encdec.ir")),
        (&decode[..], corpus.join("pyd-rv64-2023.ir")),
    ] {
        let on =
            ["auto", "cpu", "interp"].map(|device| [arguments, &["--device", device]].concat());
        let times =
            best_times(&mut on.each_ref().map(|arguments| process(&jibe, arguments, &path)))?;
        for (device, seconds) in ["auto", "cpu"].into_iter().zip(&times) {
            let name = path.file_name().unwrap_or_default().display();
            time_row(&format!("{name} on `{device}`"), *seconds, "`interp`", times[2]);
        }
    }
    Ok(())
}
