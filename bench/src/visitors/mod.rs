//! Three visitors on a real model, beside the same three on `Rc` trees.

mod convert;
mod rc;

use std::cell::RefCell;
use std::hint::black_box;
use std::path::Path;

use anyhow::{Context as _, Result, ensure};
use jibe::ir::*;
use jibe_visit::{Action::*, Interest, Ir, Splice};

use crate::measure::{Work, best_times, heading};
use crate::text::{enlarged, parsed};

/// The register that the sparse visitor renames.
const RENAMED: &str = "cur_privilege";

/// Counts the calls of the hooks that Sail has, so that none can be optimised away.
#[derive(Default)]
struct Identity(u64);

macro_rules! counted {
    ($($hook:ident($seen:ty) -> $subject:ty),*) => {$(
        fn $hook(&mut self, _: &mut Context, _: $seen) -> Action<Self, $subject> {
            self.0 += 1;
            DoChildren
        }
    )*};
}

impl Visitor for Identity {
    counted! {
        ident(IdentId) -> IdentId, name(NameId) -> NameId, ctyp(CtypId) -> CtypId,
        cval(CvalId) -> CvalId, clexp(ClexpId) -> ClexpId, instr(InstrId) -> InstrId,
        instrs(&[InstrId]) -> Splice<InstrId>, cdef(CdefId) -> CdefId
    }
}

struct Rename {
    from: NameId,
    to: NameId,
    interest: Interest,
}

impl Visitor for Rename {
    fn interest(&self) -> Interest {
        self.interest
    }

    fn name(&mut self, _: &mut Context, name: NameId) -> Action<Self, NameId> {
        if name == self.from { ChangeTo(self.to) } else { SkipChildren }
    }
}

struct Narrow {
    int: CtypId,
    bits: CtypId,
}

impl Visitor for Narrow {
    fn interest(&self) -> Interest {
        Interest::flags(Ctyp::UNBOUNDED)
    }

    fn ctyp(&mut self, cx: &mut Context, ty: CtypId) -> Action<Self, CtypId> {
        match cx[ty] {
            Ctyp::Lint => ChangeTo(self.int),
            Ctyp::Lbits => ChangeTo(self.bits),
            _ => DoChildren,
        }
    }
}

pub fn model(path: &Path) -> Result<()> {
    let text = std::fs::read_to_string(path).with_context(|| path.display().to_string())?;
    heading("Visitors, for each instruction");
    compare(&text, "")?;
    compare(&enlarged(&text, 16), ", 16 times the size")
}

fn compare(text: &str, size: &str) -> Result<()> {
    let (mut cx, module) = parsed(text)?;
    let _kept = cx.root(module);
    let peer = convert::to_rc(&cx, module)?;
    let instrs = cx.walk(module).ids::<Instr>().count();

    let (mut own_calls, mut peer_calls) = (Identity(0), rc::Identity(0));
    cx.visit(&mut own_calls, module);
    rc::visit(&mut peer_calls, &peer);
    ensure!(own_calls.0 == peer_calls.0, "{} hooks, the peer {}", own_calls.0, peer_calls.0);

    type Own = fn(&mut Context, ModuleId) -> ModuleId;
    let identity: Own = |cx, module| cx.visit(black_box(&mut Identity(0)), module);
    let rename: Own = |cx, module| {
        let [from, to] = [RENAMED, "renamed"].map(|name| cx.source_name(name));
        cx.visit(&mut Rename { from, to, interest: cx.containing(from) }, module)
    };
    let narrow: Own = |cx, module| {
        let [int, bits] = [Ctyp::Fint(64), Ctyp::Fbits(64)].map(|ty| cx.add(ty));
        cx.visit(&mut Narrow { int, bits }, module)
    };
    let [from, to] = [RENAMED, "renamed"].map(rc::symbol);
    let rows: [(_, _, &dyn Fn() -> rc::Module); 3] = [
        ("identity", identity, &|| rc::visit(black_box(&mut rc::Identity(0)), &peer)),
        ("sparse rename", rename, &|| rc::visit(&mut rc::Rename { from, to }, &peer)),
        ("dense type rewrite", narrow, &|| rc::visit(&mut rc::Narrow::default(), &peer)),
    ];
    for (work, own, peers) in rows {
        let result = own(&mut cx, module);
        ensure!(convert::to_rc(&cx, result)? == peers(), "{work}: results differ");
        let [olds, news] = [module, result].map(|root| cx.walk(root).ids::<Instr>());
        let changed = olds.zip(news).filter(|(old, new)| old != new).count();

        let (cx, peer_result) = (RefCell::new(&mut cx), RefCell::new(None));
        let own = || -> [Work<'_>; 2] {
            [
                Box::new(|| Ok(_ = own(&mut cx.borrow_mut(), module))),
                Box::new(|| Ok(_ = cx.borrow_mut().collect_garbage())),
            ]
        };
        let peers = || -> [Work<'_>; 2] {
            [
                Box::new(|| Ok(_ = peer_result.replace(Some(peers())))),
                Box::new(|| Ok(_ = peer_result.take())),
            ]
        };
        // The second turn of each finds its tree in the cache, as a pass after another does.
        let mut works: Vec<_> = [own(), own(), peers(), peers()].into_iter().flatten().collect();
        let ns: Vec<_> = best_times(&mut works)?.iter().map(|s| s * 1e9 / instrs as f64).collect();
        println!(
            "| {work}{size} ({changed} of {instrs} change) | {:.1} ns, {:.1} to collect | `Rc` | {:.1} ns, {:.1} to drop | {:.2} |",
            ns[2],
            ns[3],
            ns[6],
            ns[7],
            ns[6] / ns[2]
        );
    }
    Ok(())
}
