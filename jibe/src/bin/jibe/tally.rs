//! The tables of `jibe sweep` and `jibe equiv`, as text and as JSON.

use std::io::{self, Write};

use indicatif::HumanCount;
use jibe::explore::sweep::{BigUint, Outcome, Pattern, Row, Subject, Tally};
use serde_json::{Map, Value, json};

use crate::sweep_arguments::TallyFormat;
use crate::terminal::escape_controls;

const BAR_CELLS: u32 = 16;
/// A longer result has a line of its own, and so does not widen the table.
const MAX_RESULT_WIDTH: usize = 48;
/// The value of a register is cut to so many characters.
const MAX_VALUE_WIDTH: usize = 200;

/// What was swept, and where.
pub struct Heading<'a> {
    pub format: TallyFormat,
    pub bits: u32,
    pub pattern: Option<&'a Pattern>,
    pub device: &'a str,
}

pub struct Counterexample {
    pub input: BigUint,
    pub outcomes: [Outcome; 2],
}

/// With a digit for every four bits.
pub fn hex(number: &BigUint, bits: u32) -> String {
    format!("0x{number:00$X}", bits.div_ceil(4) as usize)
}

pub fn sweep(
    out: &mut impl Write,
    heading: &Heading<'_>,
    subject: &Subject,
    tally: &Tally<Outcome>,
) -> io::Result<()> {
    let results = Vec::from_iter(tally.rows.iter().map(|row| subject.show(&row.result)));
    if let TallyFormat::Json = heading.format {
        let own = json!({"inputs": tally.inputs, "registers": registers_json(subject)});
        return heading.json(out, own, tally, &results);
    }
    writeln!(out, "{} on {}", subject.heading(), heading.inputs(tally))?;
    registers(out, "with", subject)?;
    heading.table(out, "result", tally, &results)
}

pub fn equiv(
    out: &mut impl Write,
    heading: &Heading<'_>,
    names: &[String; 2],
    subjects: &[Subject; 2],
    tally: &Tally<[Outcome; 2]>,
    lowest: Option<&Counterexample>,
) -> io::Result<()> {
    let show = |outcomes: &[Outcome; 2]| [0, 1].map(|side| subjects[side].show(&outcomes[side]));
    let pairs = Vec::from_iter(tally.rows.iter().map(|row| show(&row.result).join(" / ")));
    let differing: u64 = tally.rows.iter().map(|row| row.count).sum();
    let lowest = lowest.map(|Counterexample { input, outcomes }| {
        (
            hex(input, heading.bits),
            subjects[0].show_arguments(input).unwrap_or_default(),
            show(outcomes),
        )
    });
    if let TallyFormat::Json = heading.format {
        let counterexample = lowest.map(|(input, arguments, [left, right])| {
            json!({"input": input, "arguments": arguments, "left": left, "right": right})
        });
        let [left, right] = subjects.each_ref().map(registers_json);
        let own = json!({
            "inputs": tally.inputs,
            "differing": differing,
            "counterexample": counterexample,
            "registers": {"left": left, "right": right},
        });
        return heading.json(out, own, tally, &pairs);
    }

    let verdict = match differing {
        0 if tally.inputs == 0 => "were compared on".to_owned(),
        0 => "are equal on".to_owned(),
        _ => format!("differ on {} of", HumanCount(differing)),
    };
    writeln!(out, "{} and {} {verdict} {}", names[0], names[1], heading.inputs(tally))?;
    registers(out, "left with", &subjects[0])?;
    registers(out, "right with", &subjects[1])?;
    if let Some((input, arguments, results)) = lowest {
        let arguments =
            if arguments == input { String::new() } else { format!(", or ({arguments})") };
        let [left, right] = results.map(|result| escape_controls(&result, &[]));
        writeln!(out, "\nthe lowest is {input}{arguments}\n  left:  {left}\n  right: {right}")?;
    }
    heading.table(out, "left / right", tally, &pairs)
}

/// The registers that a function can read.
pub fn registers(out: &mut impl Write, title: &str, subject: &Subject) -> io::Result<()> {
    for (index, (name, value)) in subject.registers().enumerate() {
        let cut = value.char_indices().nth(MAX_VALUE_WIDTH);
        let value = cut.map_or(value.clone(), |(end, _)| format!("{}...", &value[..end]));
        let start = if index == 0 { title } else { "" };
        writeln!(out, "{start:0$} {name} = {value}", title.len())?;
    }
    Ok(())
}

fn registers_json(subject: &Subject) -> Value {
    subject.registers().collect()
}

impl Heading<'_> {
    fn inputs<T>(&self, tally: &Tally<T>) -> String {
        let is_whole = tally.range == (BigUint::ZERO..BigUint::from(1u8) << self.bits);
        let [start, end] = [&tally.range.start, &tally.range.end].map(|it| hex(it, self.bits));
        let range = if is_whole { String::new() } else { format!(" in {start}..{end}") };
        let pattern =
            self.pattern.map_or(String::new(), |pattern| format!(" that match {pattern}"));
        let (count, seconds) = (HumanCount(tally.inputs), tally.device_time.as_secs_f64());
        let plural = if tally.inputs == 1 { "" } else { "s" };
        format!("{count} input{plural}{range}{pattern}, in {seconds:.2} s on {}", self.device)
    }

    /// The first input of a row, its mask and its match.
    fn numbers<T>(&self, row: &Row<T>) -> [String; 3] {
        [&row.first, &row.cover.mask, &row.cover.value].map(|number| hex(number, self.bits))
    }

    fn table<T>(
        &self,
        out: &mut impl Write,
        title: &str,
        tally: &Tally<T>,
        results: &[String],
    ) -> io::Result<()> {
        let Some(largest) = tally.rows.first().map(|row| row.count) else { return Ok(()) };
        let results = Vec::from_iter(results.iter().map(|result| escape_controls(result, &[])));
        let lengths = results.iter().map(|result| result.chars().count());
        let width = lengths.filter(|&it| it <= MAX_RESULT_WIDTH).fold(title.len(), usize::max);
        let digits = HumanCount(largest).to_string().len().max("count".len());
        let (number, cells) =
            (hex(&BigUint::ZERO, self.bits).len().max("first".len()), BAR_CELLS as usize);
        writeln!(out)?;
        let mut line = |result: &str,
                        count: &str,
                        share: &str,
                        bar: &str,
                        [first, mask, value]: [&str; 3],
                        exact| {
            let result = match result.chars().count() > width {
                true => format!("{result}\n{:width$}", ""),
                false => format!("{result:width$}"),
            };
            let numbers = format!("{first:number$}  {mask:number$}  {value:number$}");
            writeln!(
                out,
                "{result}  {count:>digits$}  {share:>7}  {bar:cells$}  {numbers}  {exact}"
            )
        };
        line(title, "count", "share", "log scale", ["first", "mask", "match"], "exact")?;
        for (row, result) in tally.rows.iter().zip(&results) {
            let share = match 100.0 * row.count as f64 / tally.inputs as f64 {
                ..0.005 => "<0.01%".to_owned(),
                share => format!("{share:.2}%"),
            };
            let (count, numbers) = (HumanCount(row.count).to_string(), self.numbers(row));
            let exact = if row.is_exact() { "yes" } else { "no" };
            line(
                result,
                &count,
                &share,
                &bar(row.count, largest),
                numbers.each_ref().map(|it| &**it),
                exact,
            )?;
        }
        Ok(())
    }

    /// Adds what both commands have to `object`.
    fn json<T>(
        &self,
        out: &mut impl Write,
        mut object: Value,
        tally: &Tally<T>,
        results: &[String],
    ) -> io::Result<()> {
        let rows = tally.rows.iter().zip(results);
        let counts: Map<_, _> =
            rows.clone().map(|(row, result)| (result.clone(), row.count.into())).collect();
        let rows = rows.map(|(row, result)| {
            let ([first, mask, value], exact) = (self.numbers(row), row.is_exact());
            json!({"result": result, "count": row.count, "first": first, "mask": mask, "match": value, "exact": exact})
        });
        object["counts"] = counts.into();
        object["rows"] = rows.collect();
        object["range"] =
            [&tally.range.start, &tally.range.end].map(|it| hex(it, self.bits)).into();
        object["complete"] = tally.rest.is_none().into();
        object["device"] = self.device.into();
        object["seconds"] = tally.device_time.as_secs_f64().into();
        writeln!(out, "{object:#}")
    }
}

/// By the number of bits that the count has, since the rows of a decoder span many powers of two.
fn bar(count: u64, largest: u64) -> String {
    let bits = |count: u64| 1.0 + (count as f64).log2();
    let eighths = (f64::from(8 * BAR_CELLS) * bits(count) / bits(largest)).ceil() as usize;
    "█".repeat(eighths / 8) + ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8]
}
