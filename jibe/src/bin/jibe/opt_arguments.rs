//! The command line of `jibe opt`.

use std::path::PathBuf;

use clap::{ArgGroup, Args, ValueEnum};
use jibe::passes::{Globals, Interface, InterfaceNames, Optimiser};
use jibe::visit::CatalogError;

use crate::arguments::{Layout, Probe, assignment};

#[derive(Args)]
#[command(group = ArgGroup::new("work").required(true))]
#[command(mut_arg("command", |command| command.requires("bisect")))]
pub struct Opt {
    /// A file in either form, perhaps gzipped, or - for standard input
    #[arg(required_unless_present = "list_passes")]
    pub file: Option<PathBuf>,
    /// Run the whole optimiser
    #[arg(short = 'O', group = "work")]
    pub optimise: bool,
    /// Run these passes in order; fixpoint(PASS,...) repeats some until they change nothing
    #[arg(short, long, value_name = "PASS,...", group = "work", value_parser = list_of_passes)]
    pub passes: Option<String>,
    /// List the passes instead
    #[arg(long, group = "work")]
    pub list_passes: bool,
    /// The form to write
    #[arg(long, value_enum, default_value_t = JibFormat::Readable)]
    pub format: JibFormat,
    /// Write to this file, which is replaced only once the result is whole
    #[arg(short, long, value_name = "OUT")]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    pub layout: Layout,
    #[command(flatten, next_help_heading = "The host")]
    pub host: Host,
    #[command(flatten, next_help_heading = "Watching the passes")]
    pub watch: Watch,
    /// Find the rewrite that changes the command's status or output; without one, that fails
    #[arg(long, conflicts_with_all = ["output", "html", "stats"])]
    #[arg(conflicts_with_all = ["dump_before", "dump_after", "dump_changes"])]
    pub bisect: bool,
    #[command(flatten)]
    pub probe: Probe,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum JibFormat {
    /// Decoded names, labels and operators; it parses back
    Readable,
    /// Only what Isla reads
    Jib,
}

#[derive(Args)]
#[command(group = ArgGroup::new("class"))]
pub struct Host {
    /// It calls this function; what no such function needs is removed [default: every function]
    #[arg(long, value_name = "NAME")]
    keep: Vec<String>,
    /// It replaces this function or extern, as --stub does, so calls of it stay
    #[arg(long = "override", value_name = "NAME")]
    overrides: Vec<String>,
    /// It neither reads nor sets this register or let, so its value may be folded
    #[arg(long, value_name = "NAME")]
    fixed: Vec<String>,
    /// Every let is fixed
    #[arg(long, group = "class")]
    fixed_lets: bool,
    /// Every let and register is fixed
    #[arg(long, group = "class")]
    fixed_all: bool,
    /// But not this one
    #[arg(long, value_name = "NAME", requires = "class")]
    except: Vec<String>,
    /// This extern or override reads and writes only these registers [default: all]
    #[arg(long, value_name = "NAME=[REGISTER,...]", value_parser = assignment)]
    touches: Vec<(String, String)>,
}

#[derive(Args)]
pub struct Watch {
    /// Print the time and the counts of each pass, and the size before and after
    #[arg(long)]
    pub stats: bool,
    /// Print the input of these passes, or of all
    #[arg(long, value_name = "PASS", value_parser = name_of_pass)]
    #[arg(num_args = 0.., value_delimiter = ',', require_equals = true)]
    pub dump_before: Option<Vec<String>>,
    /// Print their result
    #[arg(long, value_name = "PASS", value_parser = name_of_pass)]
    #[arg(num_args = 0.., value_delimiter = ',', require_equals = true)]
    pub dump_after: Option<Vec<String>>,
    /// Print what they change, as a diff
    #[arg(long, value_name = "PASS", value_parser = name_of_pass)]
    #[arg(num_args = 0.., value_delimiter = ',', require_equals = true)]
    pub dump_changes: Option<Vec<String>>,
    /// Write a page that shows the --fn after each pass
    #[arg(long, value_name = "PAGE", requires = "function")]
    pub html: Option<PathBuf>,
    /// Show only this function in dumps and on the page
    #[arg(long = "fn", value_name = "NAME")]
    pub function: Option<String>,
    /// Verify the result of each pass, and not only the last
    #[arg(long)]
    pub verify_each: bool,
    /// Make only the first so many rewrites
    #[arg(long, value_name = "N")]
    pub limit: Option<u64>,
}

impl Host {
    pub fn names(&self) -> InterfaceNames {
        let touches = self.touches.iter().map(|(function, list)| {
            let registers = list.split(',').map(str::trim).filter(|name| !name.is_empty());
            (function.clone(), registers.map(str::to_owned).collect())
        });
        let lets = self.fixed_lets.then_some(Globals::Lets);
        InterfaceNames {
            roots: self.keep.clone(),
            overridden: self.overrides.clone(),
            left_alone: self.fixed.clone(),
            all_left_alone: self.fixed_all.then_some(Globals::All).or(lets),
            exceptions: self.except.clone(),
            touches: touches.collect(),
        }
    }
}

/// The passes need the module's interface, so here they are only checked.
fn list_of_passes(text: &str) -> Result<String, CatalogError> {
    Optimiser::new(&Interface::default()).catalog().parse(text).map(|_| text.to_owned())
}

fn name_of_pass(name: &str) -> Result<String, CatalogError> {
    Optimiser::new(&Interface::default()).catalog().get(name).map(|_| name.to_owned())
}
