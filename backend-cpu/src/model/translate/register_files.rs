//! A switch that picks one of many registers becomes an index.
//!
//! Sail models declare `x1` to `x31` one by one, and reach them by a `match` on a number. As a jump
//! table, that is three indirect branches for each instruction of the guest.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{Block, InstBuilder, Value};
use hashbrown::HashSet;
use jibe_passes::analysis;
use jibe_passes::ssa::{self, Body, Edge, Exit, Kind};

use super::Translator;
use crate::model::layout::{LayoutId, Size};
use crate::model::store::Global;
use crate::select::Select;

const MIN_REGISTERS: usize = 8;
const MAX_KEY: u64 = 255;

/// All that a case does, but for which register it does that to.
#[derive(PartialEq)]
struct Access {
    layout: LayoutId,
    /// Nothing for a load.
    stored: Option<ssa::Value>,
    /// With the switch's own value in place of what is loaded.
    exit: Exit,
}

impl Translator<'_> {
    /// Takes such cases out of `cases`, and does their access. It gives the block for the other
    /// cases, and one whose exit is that of the block which it leaves open.
    pub(super) fn index_registers(
        &mut self,
        body: &Body,
        (tested, key): (ssa::Value, Value),
        cases: &mut Vec<(u64, &Edge)>,
    ) -> Option<(Block, analysis::Block)> {
        let (_, sample) = *cases.get(cases.len() / 2)?;
        let (usual, _) = self.access(body, tested, sample)?;
        let mut offsets = Vec::new();
        for &(key, edge) in cases.iter().filter(|case| case.0 <= MAX_KEY) {
            if let Some((_, global)) = self.access(body, tested, edge).filter(|it| it.0 == usual) {
                offsets.resize(offsets.len().max(key as usize + 1), 0);
                offsets[key as usize] = global.start.offset() as u64;
            }
        }
        let distinct: HashSet<_> = offsets.iter().filter(|&&offset| offset != 0).collect();
        (distinct.len() >= MIN_REGISTERS).then_some(())?;
        let first = &body.blocks[sample.target];
        let stored = match usual.stored {
            Some(value) => Some(self.operand(body, value)?),
            None => None,
        };
        cases.retain(|&(key, _)| offsets.get(key as usize).is_none_or(|&offset| offset == 0));

        let [in_range, found, otherwise] = [(); 3].map(|()| self.builder.create_block());
        let is_in_range = self.compare(IntCC::UnsignedLessThan, key, offsets.len() as u64);
        self.builder.ins().brif(is_in_range, in_range, [], otherwise, []);
        self.builder.switch_to_block(in_range);
        let (table, row) = (self.runtime.table(&offsets), self.builder.ins().ishl_imm_u(key, 3));
        let row = self.builder.ins().iadd_imm_u(row, table.cast_signed());
        let offset = self.load_word(row, 0);
        self.builder.ins().brif(offset, found, [], otherwise, []);

        self.builder.switch_to_block(found);
        let statics = self.statics();
        let address = self.builder.ins().iadd(statics, offset);
        match stored {
            Some(value) => self.store(&value, address, 0),
            None => {
                let value = self.load(usual.layout, address, 0);
                self.values.insert(first.nodes[0], value);
            }
        }
        Some((otherwise, sample.target))
    }

    fn access(&mut self, body: &Body, tested: ssa::Value, edge: &Edge) -> Option<(Access, Global)> {
        let block = &body.blocks[edge.target];
        let (&[node], []) = (&block.nodes[..], &block.parameters[..]) else { return None };
        let (name, stored) = match body[node].kind {
            Kind::Load(name) => (name, None),
            Kind::Store(name, path) if path.is_empty() => (name, Some(body[node].operands[0])),
            _ => return None,
        };
        let (global, layout) = (self.global(name)?, self.layout(body[stored.unwrap_or(node)].ty));
        let mut exit = Exit { location: None, ..block.exit.clone() };
        exit.uses_mut().filter(|value| **value == node).for_each(|value| *value = tested);
        let is_simple = matches!(exit.kind, ssa::ExitKind::Goto | ssa::ExitKind::Return)
            && !block.exit.uses().any(|value| value == tested)
            && global.layout == layout
            && matches!(self.size(layout), Size { counted: 0, .. });
        is_simple.then_some((Access { layout, stored, exit }, global))
    }
}
