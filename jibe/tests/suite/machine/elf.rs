//! Writes the least ELF file that a loader takes, by the layouts of the System V ABI.

pub const EM_RISCV: u64 = 243;

const ET_EXEC: u64 = 2;
const PT_LOAD: u64 = 1;
const SHT_SYMTAB: u64 = 2;
const SHT_STRTAB: u64 = 3;
const SHN_ABS: u64 = 0xFFF1;
const GLOBAL_OBJECT: u64 = 0x11;

/// A little-endian executable, which starts at its first segment.
#[derive(Clone)]
pub struct Elf {
    /// Bytes in an address.
    pub word: usize,
    pub machine: u64,
    pub segments: Vec<(u64, Vec<u8>)>,
    pub symbols: Vec<(&'static str, u64)>,
}

/// Numbers, each in so many bytes.
fn pack(fields: &[(u64, usize)]) -> Vec<u8> {
    fields.iter().flat_map(|&(value, size)| value.to_le_bytes().into_iter().take(size)).collect()
}

impl Elf {
    pub fn bytes(&self) -> Vec<u8> {
        let word = self.word;
        let [header_size, segment_size, section_size] =
            if word == 8 { [64, 56, 64] } else { [52, 32, 40] };
        let mut file = vec![0; (header_size + segment_size * self.segments.len() as u64) as usize];
        let mut append = |bytes: &[u8]| {
            file.resize(file.len().next_multiple_of(8), 0);
            file.extend(bytes);
            [file.len() - bytes.len(), bytes.len()].map(|number| (number as u64, word))
        };

        let mut segments = Vec::new();
        for &(address, ref bytes) in &self.segments {
            let ([offset, size], address) = (append(bytes), (address, word));
            let mut fields = vec![(PT_LOAD, 4), offset, address, address, size, size, (8, word)];
            fields.insert(if word == 8 { 1 } else { 6 }, (0b111, 4));
            segments.extend(pack(&fields));
        }

        let symbol_size = 8 + 2 * word;
        let (mut symbols, mut names) = (vec![0; symbol_size], vec![0]);
        for &(name, value) in &self.symbols {
            let (place, kind) = ([(value, word), (8, word)], [(GLOBAL_OBJECT, 2), (SHN_ABS, 2)]);
            symbols.extend(pack(&[(names.len() as u64, 4)]));
            symbols.extend(pack(&if word == 8 { [kind, place] } else { [place, kind] }.concat()));
            names.extend(name.bytes().chain([0]));
        }

        let mut section = |kind, bytes: &[u8], link, entry_size| {
            let [offset, size] = append(bytes);
            let place = [(0, 4), (kind, 4), (0, word), (0, word), offset, size];
            pack(&[&place[..], &[(link, 4), (1, 4), (1, word), (entry_size, word)]].concat())
        };
        let sections = [
            vec![0; section_size as usize],
            section(SHT_SYMTAB, &symbols, 2, symbol_size as u64),
            section(SHT_STRTAB, &names, 0, 0),
        ];
        let [sections, _] = append(&sections.concat());

        let headers = [
            [0x7F, b'E', b'L', b'F', word as u8 / 4, 1, 1].into_iter().chain([0; 9]).collect(),
            pack(&[(ET_EXEC, 2), (self.machine, 2), (1, 4), (self.segments[0].0, word)]),
            pack(&[(header_size, word), sections, (0, 4), (header_size, 2), (segment_size, 2)]),
            pack(&[(self.segments.len() as u64, 2), (section_size, 2), (3, 2), (2, 2)]),
            segments,
        ]
        .concat();
        file[..headers.len()].copy_from_slice(&headers);
        file
    }
}
