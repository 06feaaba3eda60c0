//! Loads a model, implements one of its externs, sets a register and calls its functions.

use jibe::interp::{Engine, Model, Value};
use jibe::ir::{Context, parse};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let text = jibe::read_jib(&include_bytes!("../../examples/today.ir")[..])?;
    let mut cx = Context::default();
    let module = parse(&mut cx, &text)?.module;
    println!("{} lines of readable Jib", cx.display(module).to_string().lines().count());

    let mut model = Model::new(cx, module)?;
    model.define("riscv_f32Add", |_, arguments| {
        let sum: f32 = arguments[1..].iter().filter_map(single).sum();
        Ok(Value::parts([Value::Bits(5, 0), Value::Bits(32, sum.to_bits().into())]))
    })?;
    model.start()?;
    model.set_register("misa.bits", Value::Bits(32, 0x1000))?;

    for call in ["decode(0x02208133)", "fadd(0x3F800000, 0x40000000)"] {
        let (function, arguments) = model.parse_call(call)?;
        let result = model.call(function, &arguments)?;
        let ty = model.context()[model.signature(function)?.result];
        println!("{call} = {}", model.show(&result, ty));
    }
    Ok(())
}

fn single(value: &Value) -> Option<f32> {
    let &Value::Bits(32, bits) = value else { return None };
    Some(f32::from_bits(bits as u32))
}
