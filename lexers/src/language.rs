//! The languages whose comments can be found.

use std::fmt;
use std::path::Path;
use std::str::FromStr;

/// A set of lexical rules.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Language {
    /// C23, without trigraphs.
    C,
    /// C++20, which adds raw strings.
    Cpp,
    /// CUDA, whose comments are those of C++.
    Cuda,
    /// The rules of vyre-libs' `gpu_comment_strip_mask` oracle, quirks included.
    Vyre,
}

impl Language {
    /// Every language.
    pub const ALL: [Self; 4] = [Self::C, Self::Cpp, Self::Cuda, Self::Vyre];

    /// The name that [`FromStr`] takes.
    pub fn name(self) -> &'static str {
        match self {
            Self::C => "c",
            Self::Cpp => "c++",
            Self::Cuda => "cuda",
            Self::Vyre => "vyre",
        }
    }

    /// The language that a file's extension stands for. A `.h` file may be either C or C++, and
    /// counts as C++, which reads C too.
    pub fn of_path(path: &Path) -> Option<Self> {
        Some(match path.extension()?.to_str()? {
            "c" | "i" => Self::C,
            extension => match extension.to_ascii_lowercase().as_str() {
                "cu" | "cuh" => Self::Cuda,
                "c" | "cc" | "cp" | "cpp" | "cxx" | "c++" | "ii" | "cppm" | "ixx" => Self::Cpp,
                "h" | "hh" | "hp" | "hpp" | "hxx" | "h++" | "inl" | "ipp" | "tcc" | "tpp"
                | "txx" => Self::Cpp,
                _ => return None,
            },
        })
    }

    pub(crate) fn has_raw_strings(self) -> bool {
        matches!(self, Self::Cpp | Self::Cuda)
    }
}

impl fmt::Display for Language {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Language {
    type Err = UnknownLanguage;

    fn from_str(name: &str) -> Result<Self, UnknownLanguage> {
        Self::ALL
            .into_iter()
            .find(|language| language.name() == name)
            .ok_or_else(|| UnknownLanguage(name.to_owned()))
    }
}

/// A name that no [`Language`] has.
#[derive(Clone, PartialEq, Eq, Debug, thiserror::Error)]
#[error("unknown language {0:?}; the languages are c, c++, cuda and vyre")]
pub struct UnknownLanguage(pub String);
