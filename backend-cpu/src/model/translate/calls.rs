//! Calls of functions and externs.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{BlockArg, InstBuilder, Value};
use jibe_interp::{Conversion, Entry, Library, Meaning, Reach};
use jibe_ir::{Builtin, Callee, Ctyp, CtypId, Op};

use super::{Heading, Translator, Words};
use crate::model::runtime::{Helper, UnitId};
use crate::model::slow::Operation;
use crate::model::store::Static;
use crate::select::Select;

impl Translator<'_> {
    /// `destination` is where the result is about to be stored.
    pub(super) fn call(
        &mut self,
        callee: Callee,
        mut arguments: Vec<Words>,
        ty: CtypId,
        destination: Option<Static>,
    ) -> Option<Words> {
        let (result, model) = (self.layout(ty), &self.runtime.store.model);
        Some(match model.meaning(callee) {
            Meaning::Body(function) => {
                let frames = model.frame_count(self.definition?, self.location).max(1);
                let depth = self.builder.ins().iadd_imm_u(self.depth?, frames as i64);
                let value = self.call_at_depth(function, &arguments, depth);
                self.coerce(value, result)
            }
            Meaning::Host(function) => {
                self.slow_call(Operation::Host(function), &arguments, result)
            }
            Meaning::Missing(failure) => self.slow_call(Operation::Fail(failure), &[], result),
            Meaning::Library(library, _) if library.reach == Reach::Registers => {
                self.dereference(&arguments, result)
            }
            // As an operator, a comparison need not unpack all of its operands.
            Meaning::Library(_, name)
                if let (Some(op @ (Op::Eq | Op::Neq)), [a, b]) =
                    (Library::operator(&name), &arguments[..])
                    && a.layout == b.layout =>
            {
                self.operator(op, &arguments, result)
            }
            Meaning::Library(library, name) => {
                let (cx, mut check) = (model.context(), None);
                // That built-in leaves it to its type what the elements are, and how many.
                if let Callee::Function(name) | Callee::Extern(_, name) = callee
                    && Builtin::named(&cx[name].0) == Some(Builtin::VectorInit)
                {
                    let (Ctyp::Vector(element) | Ctyp::Fvector(_, element)) = cx[ty] else {
                        return None;
                    };
                    check = model.conversion(Ctyp::Vector(element), cx[ty]);
                    let (default, layout) =
                        (model.default_value(cx[element]).ok()?, self.layout(element));
                    arguments.push(self.literal(&default, layout)?);
                }
                self.with_slow_path(
                    Operation::Library(library, check.clone()),
                    &arguments,
                    result,
                    |this| {
                        if let Some(Conversion::Elements(Some(length), _)) = check {
                            let own = this.small(&arguments[0])?;
                            let differs = this.compare(IntCC::NotEqual, own, length.into());
                            this.slow_if(differs);
                        }
                        this.library_call(&name, &arguments, result, destination)
                    },
                )
            }
        })
    }

    pub(super) fn call_at_depth(
        &mut self,
        function: Entry,
        arguments: &[Words],
        depth: Value,
    ) -> Words {
        let heading = Heading::of(self.runtime, function);
        let fit = |(argument, &layout): (&Words, _)| self.coerce(argument.clone(), layout);
        let arguments = Vec::from_iter(arguments.iter().zip(&heading.parameters).map(fit));
        let unit = self.runtime.unit_of(function);
        let (address, signature) =
            (self.code_of(unit), self.builder.import_signature(heading.signature));
        arguments.iter().for_each(|argument| self.give(argument));
        self.clobber();
        let words =
            Vec::from_iter([depth].into_iter().chain(arguments.iter().flat_map(Words::all)));
        let call = self.builder.ins().call_indirect(signature, address, &words);
        let results = self.builder.inst_results(call).to_vec();
        self.stop_if(results[0], None);
        self.owned(heading.result, &mut results.into_iter().skip(1))
    }

    /// The address of a unit, which is compiled now if it has not run before.
    pub(super) fn code_of(&mut self, unit: UnitId) -> Value {
        let cell = &self.runtime.units[unit].1;
        let (known, place) = (cell.get(), cell.as_ptr().expose_provenance());
        if known != 0 {
            return self.word(known);
        }
        let [compile, ready] = [(); 2].map(|()| self.builder.create_block());
        let place = self.word(place as u64);
        let address = self.load_word(place, 0);
        self.builder.ins().brif(address, ready, &[BlockArg::Value(address)], compile, []);

        self.builder.switch_to_block(compile);
        self.builder.set_cold_block(compile);
        let index = self.word(unit.as_u32().into());
        let status = self.helper(Helper::Compile, &[index]);
        self.stop_if(status, None);
        self.builder.current_block().inspect(|&block| self.builder.set_cold_block(block));
        let address = self.load_word(place, 0);
        self.builder.ins().jump(ready, &[BlockArg::Value(address)]);
        let address = self.builder.append_block_param(ready, I64);
        self.builder.switch_to_block(ready);
        address
    }
}
