/// The text of a file as people save it: Windows tools also write UTF-16, a BOM or their own code page.
/// Lines end in `\n`.
pub fn saved_text(bytes: &[u8]) -> String {
    let is_utf8 = str::from_utf8(bytes).is_ok();
    let (text, ..) = if is_utf8 { encoding_rs::UTF_8 } else { encoding_rs::WINDOWS_1252 }.decode(bytes);
    text.replace("\r\n", "\n").replace('\r', "\n")
}
