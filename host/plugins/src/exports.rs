//! Lists a component's exports without compiling it. The build of the bundled plugins includes this file.

use wasmparser::{BinaryReaderError, Chunk, Parser, Payload};

const CUT_SHORT: &str = "the file is cut short";

/// Steps over the nested modules, which are most of the file. The error says what is damaged.
pub fn export_names(mut rest: &[u8]) -> Result<Vec<&str>, String> {
    let damaged = |error: BinaryReaderError| error.message().to_owned();
    let mut parser = Parser::new(0);
    let mut names = Vec::new();
    loop {
        let Chunk::Parsed { consumed, payload } = parser.parse(rest, true).map_err(damaged)? else {
            return Err(CUT_SHORT.to_owned());
        };
        rest = &rest[consumed..];
        match payload {
            Payload::ModuleSection { unchecked_range, .. } | Payload::ComponentSection { unchecked_range, .. } => {
                rest = rest.get(unchecked_range.len()..).ok_or(CUT_SHORT)?;
            }
            Payload::ComponentExportSection(exports) => {
                for export in exports {
                    names.push(export.map_err(damaged)?.name.name);
                }
            }
            Payload::End(_) => return Ok(names),
            _ => {}
        }
    }
}
