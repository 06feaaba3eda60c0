//! Putting a SPIR-V module together: ids, types, constants, variables and blocks.

use hashbrown::{HashMap, HashSet};
use jibe_kernel::Scalar;
use rspirv::dr::{Block, Builder, Function, Instruction, Module, Operand};
use rspirv::spirv::*;

/// The module of one kernel. Instructions go to the end of its one function.
pub(super) struct Assembler {
    builder: Builder,
    entry: Word,
    /// The first block has the variables.
    blocks: Vec<Block>,
    variables: Vec<Instruction>,
    is_reachable: bool,
    /// The blocks that something branches to, and those that must exist even if nothing does.
    targets: HashSet<Word>,
    promised: HashMap<Word, Instruction>,
    types: HashMap<Type, Word>,
    constants: HashMap<(Scalar, u64), Word>,
    built_ins: Vec<(BuiltIn, Word)>,
    push_constants: Word,
    constant_count: u32,
    glsl: Word,
}

/// The type of a result.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Type {
    Scalar(Scalar),
    Vector(Scalar, u32),
    Pointer(StorageClass, Word),
}

impl From<Scalar> for Type {
    fn from(scalar: Scalar) -> Self {
        Self::Scalar(scalar)
    }
}

impl Assembler {
    pub(super) fn new(group_size: u32) -> Self {
        let mut builder = Builder::new();
        builder.set_version(1, 3);
        builder.capability(Capability::Shader);
        builder.memory_model(AddressingModel::Logical, MemoryModel::GLSL450);
        let (entry, push_constants, first_block) = (builder.id(), builder.id(), builder.id());
        builder.execution_mode(entry, ExecutionMode::LocalSize, [group_size, 1, 1]);
        let mut this = Self {
            glsl: builder.ext_inst_import("GLSL.std.450"),
            builder,
            entry,
            blocks: Vec::new(),
            variables: Vec::new(),
            is_reachable: false,
            targets: HashSet::from([first_block]),
            promised: HashMap::new(),
            types: HashMap::new(),
            constants: HashMap::new(),
            built_ins: Vec::new(),
            push_constants,
            constant_count: 0,
        };
        this.begin_block(first_block);
        this
    }

    /// The module, and how many words of push constants it has.
    pub(super) fn finish(mut self) -> (Module, u32) {
        let word = self.ty(Scalar::Bits32);
        let block = self.block_type(vec![word; self.constant_count as usize]);
        self.global_with_id(self.push_constants, StorageClass::PushConstant, block);

        let interface: Vec<_> = self.built_ins.iter().map(|&(_, variable)| variable).collect();
        self.builder.entry_point(ExecutionModel::GLCompute, self.entry, "main", interface);
        let void = self.builder.type_void();
        let signature = vec![
            FunctionControl::NONE.into(),
            Operand::IdRef(self.builder.type_function(void, [])),
        ];
        self.blocks[0].instructions.splice(..0, self.variables);
        let mut module = self.builder.module();
        module.functions.push(Function {
            def: Some(Instruction::new(Op::Function, Some(void), Some(self.entry), signature)),
            end: Some(Instruction::new(Op::FunctionEnd, None, None, Vec::new())),
            parameters: Vec::new(),
            blocks: self.blocks,
        });
        (module, self.constant_count)
    }

    pub(super) fn id(&mut self) -> Word {
        self.builder.id()
    }

    pub(super) fn require(&mut self, capability: Capability) {
        let declared = &self.builder.module_ref().capabilities;
        if !declared.iter().any(|declared| declared.operands == [capability.into()]) {
            self.builder.capability(capability);
        }
    }

    pub(super) fn ty(&mut self, ty: impl Into<Type>) -> Word {
        let ty = ty.into();
        if let Some(&known) = self.types.get(&ty) {
            return known;
        }
        let id = match ty {
            Type::Scalar(Scalar::Bool) => self.builder.type_bool(),
            Type::Scalar(Scalar::Bits32) => self.builder.type_int(32, 0),
            Type::Scalar(Scalar::Bits64) => {
                self.require(Capability::Int64);
                self.builder.type_int(64, 0)
            }
            Type::Vector(scalar, 1) => self.ty(scalar),
            Type::Vector(scalar, length) => {
                let scalar = self.ty(scalar);
                self.builder.type_vector(scalar, length)
            }
            Type::Pointer(class, target) => self.builder.type_pointer(None, class, target),
        };
        self.types.insert(ty, id);
        id
    }

    pub(super) fn constant(&mut self, scalar: Scalar, bits: u64) -> Word {
        let (ty, builder) = (self.ty(scalar), &mut self.builder);
        *self.constants.entry((scalar, bits)).or_insert_with(|| match scalar {
            Scalar::Bool if bits == 0 => builder.constant_false(ty),
            Scalar::Bool => builder.constant_true(ty),
            Scalar::Bits32 => builder.constant_bit32(ty, bits as u32),
            Scalar::Bits64 => builder.constant_bit64(ty, bits),
        })
    }

    pub(super) fn word(&mut self, word: u32) -> Word {
        self.constant(Scalar::Bits32, word.into())
    }

    /// A variable of the function.
    pub(super) fn variable(&mut self, scalar: Scalar) -> Word {
        let (target, id) = (self.ty(scalar), self.id());
        let pointer = self.ty(Type::Pointer(StorageClass::Function, target));
        self.variables.push(Instruction::new(
            Op::Variable,
            Some(pointer),
            Some(id),
            vec![StorageClass::Function.into()],
        ));
        id
    }

    /// A storage buffer: a block whose one member is an array of `element`s, `stride` bytes apart.
    pub(super) fn storage_buffer(&mut self, binding: u32, element: Type, stride: u32) -> Word {
        // With an id of its own, the array is not merged with one that has its stride already.
        let (element, array) = (self.ty(element), self.id());
        self.builder.type_runtime_array_id(Some(array), element);
        self.decorate(array, Decoration::ArrayStride, [stride.into()]);
        let block = self.block_type(vec![array]);
        let variable = self.global(StorageClass::StorageBuffer, block);
        self.decorate(variable, Decoration::DescriptorSet, [0u32.into()]);
        self.decorate(variable, Decoration::Binding, [binding.into()]);
        variable
    }

    pub(super) fn workgroup_array(&mut self, element: Type, length: u32) -> Word {
        let (element, length) = (self.ty(element), self.word(length));
        let array = self.builder.type_array(element, length);
        self.global(StorageClass::Workgroup, array)
    }

    pub(super) fn decorate<const N: usize>(
        &mut self,
        target: Word,
        decoration: Decoration,
        operands: [Operand; N],
    ) {
        self.builder.decorate(target, decoration, operands);
    }

    /// A struct of members that start four bytes apart.
    fn block_type(&mut self, members: Vec<Word>) -> Word {
        let (count, block) = (members.len() as u32, self.id());
        self.builder.type_struct_id(Some(block), members);
        self.decorate(block, Decoration::Block, []);
        for member in 0..count {
            self.builder.member_decorate(block, member, Decoration::Offset, [(member * 4).into()]);
        }
        block
    }

    fn global(&mut self, class: StorageClass, ty: Word) -> Word {
        let id = self.id();
        self.global_with_id(id, class, ty)
    }

    fn global_with_id(&mut self, id: Word, class: StorageClass, ty: Word) -> Word {
        let pointer = self.ty(Type::Pointer(class, ty));
        self.builder.variable(pointer, Some(id), class, None)
    }

    /// Loads the next word of the push constants.
    pub(super) fn next_push_constant(&mut self) -> Word {
        self.constant_count += 1;
        self.push_constant(self.constant_count - 1)
    }

    pub(super) fn push_constant(&mut self, index: u32) -> Word {
        let index = self.word(index);
        let pointer = self.pointer(
            StorageClass::PushConstant,
            Scalar::Bits32.into(),
            &[self.push_constants, index],
        );
        self.op(Op::Load, Scalar::Bits32, [pointer])
    }

    /// Loads the first coordinate of a built-in vector.
    pub(super) fn built_in(&mut self, built_in: BuiltIn) -> Word {
        let known = self.built_ins.iter().find(|known| known.0 == built_in).map(|known| known.1);
        let variable = known.unwrap_or_else(|| {
            let ty = self.ty(Type::Vector(Scalar::Bits32, 3));
            let variable = self.global(StorageClass::Input, ty);
            self.decorate(variable, Decoration::BuiltIn, [built_in.into()]);
            self.built_ins.push((built_in, variable));
            variable
        });
        let vector = self.op(Op::Load, Type::Vector(Scalar::Bits32, 3), [variable]);
        self.component(Scalar::Bits32, vector, 0)
    }

    /// A pointer to a `target`, from a variable and the indices into it.
    pub(super) fn pointer(&mut self, class: StorageClass, target: Type, path: &[Word]) -> Word {
        let target = self.ty(target);
        self.op(Op::AccessChain, Type::Pointer(class, target), path.iter().copied())
    }

    pub(super) fn component(&mut self, scalar: Scalar, vector: Word, index: u32) -> Word {
        self.op_with(Op::CompositeExtract, scalar, vec![Operand::IdRef(vector), index.into()])
    }

    pub(super) fn glsl(&mut self, op: GlslStd450Op, operand: Word) -> Word {
        let operands = vec![
            Operand::IdRef(self.glsl),
            Operand::LiteralExtInstInteger(op as u32),
            Operand::IdRef(operand),
        ];
        self.op_with(Op::ExtInst, Scalar::Bits32, operands)
    }

    pub(super) fn op(
        &mut self,
        op: Op,
        ty: impl Into<Type>,
        operands: impl IntoIterator<Item = Word>,
    ) -> Word {
        self.op_with(op, ty, operands.into_iter().map(Operand::IdRef).collect())
    }

    pub(super) fn op_with(&mut self, op: Op, ty: impl Into<Type>, operands: Vec<Operand>) -> Word {
        let (ty, result) = (self.ty(ty), self.id());
        self.append(Instruction::new(op, Some(ty), Some(result), operands));
        result
    }

    /// An instruction without a result.
    pub(super) fn effect(&mut self, op: Op, operands: Vec<Operand>) {
        self.append(Instruction::new(op, None, None, operands));
    }

    pub(super) fn store(&mut self, pointer: Word, value: Word) {
        self.effect(Op::Store, vec![Operand::IdRef(pointer), Operand::IdRef(value)]);
    }

    /// Declares where the selection that the next branch starts will merge.
    pub(super) fn selection_merge(&mut self, merge: Word) {
        self.promise(merge, Op::Unreachable, None);
        self.effect(Op::SelectionMerge, vec![Operand::IdRef(merge), SelectionControl::NONE.into()]);
    }

    /// Makes the current block, whose label is `header`, the head of a loop.
    pub(super) fn loop_merge(&mut self, header: Word, next_round: Word, merge: Word) {
        self.promise(merge, Op::Unreachable, None);
        self.promise(next_round, Op::Branch, Some(header));
        self.effect(
            Op::LoopMerge,
            vec![Operand::IdRef(merge), Operand::IdRef(next_round), LoopControl::NONE.into()],
        );
    }

    /// A block that a header names must exist. If nothing reaches it, this is all that it has.
    fn promise(&mut self, label: Word, op: Op, target: Option<Word>) {
        if self.is_reachable {
            self.promised.insert(
                label,
                Instruction::new(op, None, None, target.into_iter().map(Operand::IdRef).collect()),
            );
        }
    }

    pub(super) fn begin_block(&mut self, label: Word) {
        self.is_reachable = self.targets.contains(&label);
        let placeholder = self.promised.remove(&label).filter(|_| !self.is_reachable);
        if self.is_reachable || placeholder.is_some() {
            let label = Some(Instruction::new(Op::Label, None, Some(label), Vec::new()));
            self.blocks.push(Block { label, instructions: Vec::from_iter(placeholder) });
        }
    }

    /// Ends the block.
    pub(super) fn terminate(&mut self, op: Op, operands: impl IntoIterator<Item = Word>) {
        let operands = Vec::from_iter(operands);
        self.targets.extend(operands.iter().filter(|_| self.is_reachable));
        self.effect(op, operands.into_iter().map(Operand::IdRef).collect());
        self.is_reachable = false;
    }

    /// Drops what nothing reaches, since it belongs to no construct and may not branch into one.
    fn append(&mut self, instruction: Instruction) {
        if let (true, Some(block)) = (self.is_reachable, self.blocks.last_mut()) {
            block.instructions.push(instruction);
        }
    }
}
