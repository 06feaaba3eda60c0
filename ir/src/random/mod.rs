//! Random Jib that the verifier accepts, for property tests and fuzzing.

mod function;
mod instruction;
mod program;
mod value;

use fastrand::Rng;
use jibe_visit::Ir;

pub use self::function::fixed_function;
pub use self::program::program;
use self::value::Application;
use crate::*;

/// How many words [`kernel`] reads from its first buffer.
pub const KERNEL_INPUT_LENGTH: u32 = 16;

/// A module in which any node can occur. It need not terminate.
pub fn module(seed: u64) -> (Context, ModuleId) {
    let mut generator = Generator::new(seed, Dialect::Everything);
    generator.globals();
    for index in 0..generator.rng.usize(1..4) {
        generator.function(&format!("f{index}"));
    }
    generator.b.finish()
}

/// A module with a kernel, and that kernel's name. Its types are those of core form, its control
/// flow is structured and ends, and its invocations take different paths.
///
/// It takes a buffer of `%bv32`s to read and a buffer with a `%bv64` for each invocation to write.
pub fn kernel(seed: u64, group_size: u32) -> (Context, ModuleId, IdentId) {
    let mut generator = Generator::new(seed, Dialect::Kernel);
    for index in 0..generator.rng.usize(..3) {
        generator.function(&format!("f{index}"));
    }
    let entry = generator.kernel(group_size);
    let (cx, module) = generator.b.finish();
    (cx, module, entry)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Dialect {
    Everything,
    Kernel,
}

struct Generator {
    rng: Rng,
    b: Builder,
    dialect: Dialect,
    /// The types to draw from, and every way to apply an operator to them.
    types: Vec<CtypId>,
    applications: Vec<Application>,
    definitions: Declarations,
    /// The variables that can be read and written here.
    variables: Vec<Binding>,
    /// The kernel's input, where that is in scope.
    input: Option<CvalId>,
    result: Option<CtypId>,
    loop_depth: u32,
    labels: u32,
}

impl Generator {
    fn new(seed: u64, dialect: Dialect) -> Self {
        let (types, applications, definitions, variables) = Default::default();
        let (rng, b) = (Rng::with_seed(seed), Builder::default());
        let mut this = Self {
            rng,
            b,
            dialect,
            types,
            applications,
            definitions,
            variables,
            input: None,
            result: None,
            loop_depth: 0,
            labels: 0,
        };
        this.define_types();
        this.applications = this.find_applications();
        this
    }

    fn define_types(&mut self) {
        use Ctyp::*;
        let mut scalars = vec![Bool, Fbits(32), Fbits(64)];
        if self.dialect == Dialect::Everything {
            scalars.extend([
                Lint,
                Fint(64),
                Lbits,
                Sbits(64),
                Fbits(0),
                Fbits(1),
                Fbits(5),
                Fbits(128),
                Bit,
                Unit,
                String,
            ]);
            scalars.extend([
                Real,
                Float(32),
                RoundingMode,
                MemoryWrites,
                Json,
                JsonKey,
                Constant(self.b.number(-3)),
            ]);
        }
        self.types = scalars.into_iter().map(|ty| self.b.add(ty)).collect();

        let [a, b, c] = [(); 3].map(|()| self.any_type());
        let [record, first, second] = ["Record", "first", "a field"].map(|name| self.b.ident(name));
        let (none, no_types, pair) = (self.b.list([]), self.b.list([]), self.b.list([a, b]));
        let fields = [(first, self.b.add(Tup(pair))), (second, c)];
        let fields = self.b.list(fields);
        self.define_type(TypeDef::Struct(record, none, fields));
        let mut compounds = vec![Tup(pair), Fvector(3, c), Struct(record, no_types)];

        if self.dialect == Dialect::Everything {
            let [colour, red, green, option, some, variable, alias] =
                ["Colour", "Red", "if", "Option", "Some<b>", "a", "Alias"]
                    .map(|name| self.b.ident(name));
            let members = self.b.list([red, green]);
            self.define_type(TypeDef::Enum(colour, members));
            let payload = self.b.add(Poly(variable));
            let (variables, constructors) =
                (self.b.list([variable]), self.b.list([(some, payload)]));
            self.define_type(TypeDef::Variant(option, variables, constructors));
            self.define_type(TypeDef::Abbrev(alias, a));
            compounds.extend([
                Enum(colour),
                Variant(option, self.b.list([b])),
                Vector(a),
                List(b),
                Ref(c),
            ]);
        }
        compounds.into_iter().for_each(|ty| self.types.push(self.b.add(ty)));
    }

    fn define_type(&mut self, definition: TypeDef) {
        self.definitions.types.insert(definition.name(), definition);
        self.b.define(CdefKind::Type(definition));
    }

    fn globals(&mut self) {
        let [register, constant] =
            ["PC", "_7"].map(|name| (self.b.source_name(name), self.any_type()));
        self.definitions.globals.extend([register]);
        self.variables = vec![register, constant];
        let [of_register, of_let, of_abstract, startup, finish] = [(); 5].map(|()| self.body(1));
        let (bindings, name, ty) = (self.b.list([constant]), self.b.ident("xlen"), self.any_type());
        self.variables.push((self.b.name(NameKind::Abstract(name)), ty));
        let [key, text] = [(); 2].map(|()| self.text());
        let (type_variables, parameters) = (self.b.list([]), self.b.list([ty]));
        let signature =
            Signature { name, type_variables, parameters, result: ty, external_name: Some(text) };
        self.definitions.signatures.insert(name, signature);
        for kind in [
            CdefKind::Register(register.0, register.1, of_register),
            CdefKind::Let(self.rng.u32(..9), bindings, of_let),
            CdefKind::Type(TypeDef::Abstract(name, ty, self.rng.bool().then_some(of_abstract))),
            CdefKind::Startup(name, startup),
            CdefKind::Finish(name, finish),
            CdefKind::Pragma(key, text),
        ] {
            self.b.define(kind);
        }
        self.b.define_annotated(CdefKind::Val(signature), &[(key, text)]);

        let [stdout, stderr] = [Channel::Stdout, Channel::Stderr].map(NameKind::Channel);
        let implicit =
            [(NameKind::HaveException, Ctyp::Bool), (NameKind::MemoryWrites, Ctyp::MemoryWrites)];
        for (kind, ty) in [NameKind::ThrowLocation, stdout, stderr]
            .map(|kind| (kind, Ctyp::String))
            .into_iter()
            .chain(implicit)
        {
            self.variables.push((self.b.name(kind), self.b.add(ty)));
        }
    }

    fn function(&mut self, name: &str) {
        let outer = self.variables.len();
        let parameters: Vec<_> =
            (0..self.rng.usize(1..4)).map(|_| (self.fresh_name(), self.any_type())).collect();
        self.variables.extend(&parameters);
        let result = self.any_type();
        self.result = Some(result);
        if self.dialect == Dialect::Everything {
            self.variables.push((self.b.name(NameKind::Return), result));
        }
        self.b.open_body();
        self.instructions(3);
        let value = self.value(result, 2);
        self.b.push(InstrKind::Return(value));
        let body = self.b.close_body();
        self.variables.truncate(outer);

        let name = self.b.define_function(name, &parameters, result, body);
        let (type_variables, parameters) =
            (self.b.list([]), self.b.list(parameters.iter().map(|&(_, ty)| ty)));
        self.definitions.signatures.insert(
            name,
            Signature { name, type_variables, parameters, result, external_name: None },
        );
    }

    fn kernel(&mut self, group_size: u32) -> IdentId {
        let [unit, word, long] =
            [Ctyp::Unit, Ctyp::Fbits(32), Ctyp::Fbits(64)].map(|ty| self.b.add(ty));
        let parameters =
            [word, long].map(|element| (self.fresh_name(), self.b.buffer_type(element)));
        let [input, output] = parameters.map(|(name, ty)| self.b.add(Cval::Id(name, ty)));
        self.input = Some(input);
        self.b.open_body();
        let [group, local] = [Primitive::GroupId, Primitive::LocalId]
            .map(|id| self.b.call(Callee::Primitive(id), &[], &[word])[0]);
        let size = self.b.bits(32, group_size);
        let first = self.b.op(Op::Bvmul, [group, size]);
        let index = self.b.op(Op::Bvadd, [first, local]);
        self.load(input, index);
        (0..3).for_each(|_| self.instructions(3));

        let mut digest = self.b.bits(64, 0);
        for (name, ty) in self.variables.clone() {
            let variable = self.b.add(Cval::Id(name, ty));
            digest = self.mix(digest, variable, ty);
        }
        let done =
            self.b.call(Callee::Primitive(Primitive::Store), &[output, index, digest], &[unit])[0];
        self.b.push(InstrKind::Return(done));
        let body = self.b.close_body();
        self.b.define_function("kernel", &parameters, unit, body)
    }

    /// A digest that depends on every bit of `value`.
    fn mix(&mut self, digest: CvalId, value: CvalId, ty: CtypId) -> CvalId {
        let long = match self.b[ty] {
            Ctyp::Bool => {
                let [yes, no] = [1, 2].map(|bits| self.b.bits(64, bits));
                self.b.op(Op::Ite, [value, yes, no])
            }
            Ctyp::Fbits(_) => self.b.op(Op::ZeroExtend(64), [value]),
            _ => {
                let parts = self.parts(value, ty);
                return parts
                    .into_iter()
                    .fold(digest, |digest, (part, ty)| self.mix(digest, part, ty));
            }
        };
        let odd = self.b.bits(64, 0x9E37_79B9_7F4A_7C15_u64);
        let spread = self.b.op(Op::Bvmul, [digest, odd]);
        self.b.op(Op::Bvadd, [spread, long])
    }

    fn any_type(&mut self) -> CtypId {
        self.types[self.rng.usize(..self.types.len())]
    }

    fn fresh_name(&mut self) -> NameId {
        let name = self.b.fresh_name();
        let Name { kind, .. } = self.b[name];
        let ssa = (self.dialect == Dialect::Everything && self.rng.u8(..8) == 0)
            .then(|| self.rng.u32(..4));
        self.b.add(Name { kind, ssa })
    }

    fn text(&mut self) -> TextId {
        let texts =
            ["", "text", " two words ", "a \"quote\", a \\ and a `", "line\nbreak\u{1b}[0m\u{e9}"];
        self.b.text(texts[self.rng.usize(..texts.len())])
    }
}
