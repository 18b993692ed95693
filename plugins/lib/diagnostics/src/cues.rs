//! Words that tell of trouble anywhere in a line, and what they mean where they stand:
//! `error:` does, `0 errors` and `src/error.rs` do not.

use crate::Kind::{self, *};
use crate::crashes::{is_crash, is_shell_error};

#[derive(Clone, Copy)]
enum Cue {
    /// Means this wherever it stands, even right after a row of dots.
    Always(Kind),
    /// Means this as words of their own.
    Phrase(Kind),
    /// `error`, `exception` or `fatal`: a label, the end of a type's name, or prose.
    ErrorWord,
    FailWord,
    WarnWord,
    /// Means something only with a count: `3 problems`.
    Counted,
    /// Comes before an exit code.
    ExitCode,
    /// Is part of a crash's report, or of harmless prose; the whole line decides.
    MaybeCrash,
    /// The same, for an error of a shell.
    MaybeShell,
    /// "Error" or "failed" in another language, where its form and its count are not understood.
    Foreign,
}
use Cue::*;

/// With ASCII letters in lower case, and at least four bytes long.
#[rustfmt::skip]
const CUES: &[(&str, Cue)] = &[
    ("error", ErrorWord), ("exception", ErrorWord), ("fatal", ErrorWord), ("fail", FailWord), ("warn", WarnWord),
    ("problem", Counted), ("vulnerabilit", Counted), ("offense", Counted), ("issue", Counted), ("violation", Counted),
    ("exit code", ExitCode), ("exit status", ExitCode), ("exited with", ExitCode), ("exiting with", ExitCode),
    ("exit value", ExitCode), ("non-zero code", ExitCode), ("elifecycle", Phrase(Exit)), (": *** ", Always(Exit)),
    ("fatal python error", Always(Crash)), ("fatal exception", Always(Crash)), ("segmentation fault", Always(Crash)),
    ("core dumped", Always(Crash)), ("panicked at", Always(Crash)), ("sanitizer: ", Always(Crash)),
    ("sigsegv", Phrase(Crash)), ("sigabrt", Phrase(Crash)), ("warning: data race", Always(Crash)),
    ("out of memory", Phrase(Crash)), ("outofmemoryerror", Always(Crash)), ("overflowed its stack", Always(Crash)),
    ("terminate called", Always(Crash)), ("no space left on device", Always(Crash)),
    ("sanitizer:", MaybeCrash), ("runtime error", MaybeCrash), ("signal ", MaybeCrash), ("signal:", MaybeCrash), ("sigbus", MaybeCrash),
    ("sigill", MaybeCrash), ("sigfpe", MaybeCrash), ("sigkill", MaybeCrash), ("killed", MaybeCrash), ("abort", MaybeCrash),
    ("bus error", MaybeCrash), ("illegal inst", MaybeCrash), ("point exception", MaybeCrash), ("point trap", MaybeCrash), ("trap invalid", MaybeCrash),
    ("segfault", MaybeCrash), ("protection fault", MaybeCrash), ("dumped", MaybeCrash), ("oom-kill", MaybeCrash),
    ("smashing", MaybeCrash), ("overflow detected", MaybeCrash), ("been detected", MaybeCrash), ("double free", MaybeCrash), ("free(): ", MaybeCrash), ("alloc(): ", MaybeCrash), ("chunk(): ", MaybeCrash), ("corrupted size", MaybeCrash),
    ("libc++abi", MaybeCrash), ("pure virtual", MaybeCrash), ("bad_alloc", MaybeCrash), ("allocate memory", MaybeCrash), ("allocation of", MaybeCrash),
    ("kernel panic", MaybeCrash), ("crashed", MaybeCrash), ("task timed", MaybeCrash), ("assertion `", MaybeCrash),
    ("sh: ", MaybeShell), (": line ", MaybeShell), ("format error", MaybeShell), ("shared libraries", MaybeShell),
    ("fehler", Foreign), ("fehlgeschlagen", Foreign), ("schwerwiegend", Foreign), ("erreur", Foreign), ("échec", Foreign),
    ("Échec", Foreign), ("échoué", Foreign), ("falló", Foreign), ("fallid", Foreign), ("fallit", Foreign), ("falha", Foreign),
    ("falhou", Foreign), ("mislukt", Foreign), ("błąd", Foreign), ("Błąd", Foreign), ("шибк", Foreign), ("ОШИБК", Foreign),
    ("не удал", Foreign), ("错误", Foreign), ("錯誤", Foreign), ("失败", Foreign), ("失敗", Foreign), ("异常", Foreign),
    ("严重", Foreign), ("エラー", Foreign), ("오류", Foreign), ("실패", Foreign),
    (": not found", Always(Error)), ("command not found", Phrase(Error)), ("no such file or directory", Phrase(Error)),
    ("permission denied", Phrase(Error)), ("undefined reference", Phrase(Error)), ("unbound variable", Phrase(Error)),
    ("is not recognized as", Phrase(Error)), ("assertion failed", Phrase(Error)), ("assertion `", Always(Error)),
    ("no tests found", Phrase(Error)), ("no rule to make", Phrase(Error)),
    ("cannot", Phrase(Mention)), ("can't", Phrase(Mention)), ("could not", Phrase(Mention)), ("couldn't", Phrase(Mention)),
    ("unable to", Phrase(Mention)), ("not found", Phrase(Mention)), ("does not", Phrase(Mention)), ("did not", Phrase(Mention)),
    ("timed out", Phrase(Mention)), ("denied", Phrase(Mention)), ("refused", Phrase(Mention)), ("killed", Phrase(Mention)),
    ("aborted", Phrase(Mention)), ("invalid", Phrase(Mention)), ("unexpected", Phrase(Mention)), ("missing", Phrase(Mention)),
    ("mismatch", Phrase(Mention)), ("exceeded", Phrase(Mention)), ("forbidden", Phrase(Mention)),
    ("unauthorized", Phrase(Mention)), ("conflict", Phrase(Mention)), ("out of date", Phrase(Mention)),
    ("giving up", Phrase(Mention)), ("gave up", Phrase(Mention)), ("aborting", Phrase(Mention)), ("no such", Phrase(Mention)),
    ("not met", Phrase(Mention)), ("not reached", Phrase(Mention)), ("already in use", Phrase(Mention)), ("unreachable", Phrase(Mention)),
];

/// A longer line is data. Judging all of it at each of its cues would take quadratic time.
const MAX_JUDGED_BYTES: usize = 1024;
const SLOT_BITS: u32 = 13;

/// Hashes four bytes with letters in lower case. Other bytes change too, which only adds candidates.
const fn slot(bytes: &[u8]) -> usize {
    let key = u32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]) | 0x2020_2020;
    (key.wrapping_mul(0x9E37_79B1) >> (32 - SLOT_BITS)) as usize
}

/// The cues of each slot as a linked list, counted from 1: one look-up rules out nearly every position.
struct Index {
    first: [u8; 1 << SLOT_BITS],
    next: [u8; CUES.len()],
}

static INDEX: Index = {
    let mut index = Index { first: [0; 1 << SLOT_BITS], next: [0; CUES.len()] };
    let mut i = 0;
    while i < CUES.len() {
        let slot = slot(CUES[i].0.as_bytes());
        index.next[i] = index.first[slot];
        index.first[slot] = i as u8 + 1;
        i += 1;
    }
    index
};

/// Calls `found` with the position and meaning of each cue, from the left.
fn scan(line: &str, mut found: impl FnMut(usize, Cue, Kind)) {
    const STRIDE: usize = 16;
    let bytes = line.as_bytes();
    let mut padded = [0; STRIDE + 3];
    // Many positions a turn, as a guest pays for a deadline check on every turn of a loop.
    for start in (0..bytes.len().saturating_sub(3)).step_by(STRIDE) {
        let block = match bytes[start..].first_chunk() {
            Some(block) => block,
            None => {
                padded[..bytes.len() - start].copy_from_slice(&bytes[start..]);
                &padded
            }
        };
        let mut hits = (0..STRIDE).fold(0_u32, |hits, i| hits | u32::from(INDEX.first[slot(&block[i..])] != 0) << i);
        while hits != 0 {
            let offset = hits.trailing_zeros() as usize;
            hits &= hits - 1;
            try_cues(line, start + offset, INDEX.first[slot(&block[offset..])], &mut found);
        }
    }
}

fn try_cues(line: &str, at: usize, mut number: u8, found: &mut dyn FnMut(usize, Cue, Kind)) {
    while let Some(index) = usize::from(number).checked_sub(1) {
        let (text, cue) = CUES[index];
        let end = at + text.len();
        if line.as_bytes().get(at..end).is_some_and(|there| there.eq_ignore_ascii_case(text.as_bytes()))
            && let Some(kind) = meaning(line, at, end, cue)
        {
            found(at, cue, kind);
        }
        number = INDEX.next[index];
    }
}

/// What the cues make of a line. A warning stays one, whatever it goes on to say.
pub fn kind(line: &str) -> Kind {
    let mut strongest = Plain;
    scan(line, |_, _, kind| {
        let settled = strongest == Warning && kind != Crash || strongest == Summary && kind < Crash;
        if !settled {
            strongest = strongest.max(kind);
        }
    });
    strongest
}

/// Whether the line tells of an error or a failure in another language than English.
pub fn has_foreign_trouble(line: &str) -> bool {
    let mut has_trouble = false;
    scan(line, |_, cue, _| has_trouble |= matches!(cue, Foreign));
    has_trouble
}

/// Where the line first tells of trouble, so that a long line can be cut around it.
pub fn first_cue(line: &str) -> Option<usize> {
    let mut first = None::<(bool, usize)>;
    scan(line, |at, _, kind| {
        if kind >= Mention && first.is_none_or(|(certain, _)| !certain && kind.is_failure()) {
            first = Some((kind.is_failure(), at));
        }
    });
    first.map(|(_, at)| at)
}

fn meaning(line: &str, start: usize, stem_end: usize, cue: Cue) -> Option<Kind> {
    let end = stem_end + line[stem_end..].bytes().take_while(u8::is_ascii_alphabetic).count();
    let word = Word { before: &line[..start], text: &line[start..end], after: &line[end..] };
    let inflected = end > stem_end;
    match cue {
        Always(kind) => Some(kind),
        Phrase(kind) => (!inflected && word.stands_alone()).then_some(kind),
        ExitCode => exit_code(word.after),
        MaybeCrash | MaybeShell if line.len() > MAX_JUDGED_BYTES => None,
        MaybeCrash => is_crash(line).then_some(Crash),
        MaybeShell => is_shell_error(line).then_some(Error),
        Foreign => Some(Mention),
        ErrorWord if word.ends_type_name() => (!inflected && word.is_thrown()).then_some(Error),
        WarnWord if word.ends_type_name() => word.after.starts_with(": ").then_some(Warning),
        _ if !word.stands_alone() => None,
        WarnWord => (!word.text.ends_with(['s', 'S']) && word.is_label()).then_some(Warning),
        Counted => word.tally(),
        ErrorWord | FailWord if word.is_negated() => None,
        ErrorWord if inflected => word.tally().or(Some(if word.text == "ERRORS" { Summary } else { Mention })),
        ErrorWord if word.is_label() && !word.after.starts_with('(') => Some(Error),
        ErrorWord => word.tally().or(Some(Mention)),
        FailWord => word.tally().or_else(|| word.failure()),
    }
}

fn exit_code(after: &str) -> Option<Kind> {
    const MAX_DISTANCE: usize = 16;
    let digit = after.bytes().take(MAX_DISTANCE).position(|b| b.is_ascii_digit())?;
    (!after[digit..].starts_with('0') || after[digit..].starts_with("0x")).then_some(Exit)
}

/// A word and the rest of its line.
struct Word<'a> {
    before: &'a str,
    text: &'a str,
    after: &'a str,
}

impl Word<'_> {
    /// Not part of a name, a path or an option. A row of dots may lead up to it.
    fn stands_alone(&self) -> bool {
        let joins = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '/' | '\\' | '-');
        let joined_before = self.before.ends_with(joins)
            || self.before.ends_with("::")
            || self.before.ends_with(['.', '$', '@']) && !self.before.ends_with("..");
        let joined_after = self.after.starts_with(joins)
            || self.after.starts_with("::")
            || self.after.starts_with('(') && !self.after.starts_with("(s)")
            || self.after.strip_prefix('.').is_some_and(|rest| rest.starts_with(joins));
        !joined_before && !joined_after
    }

    fn is_upper_case(&self) -> bool {
        self.text.bytes().all(|b| b.is_ascii_uppercase())
    }

    /// As in `TypeError`.
    fn ends_type_name(&self) -> bool {
        self.before.ends_with(|c: char| c.is_ascii_alphanumeric() || c == '.')
            && !self.before.ends_with("..")
            && self.text.starts_with(|c: char| c.is_ascii_uppercase())
            && !self.is_upper_case()
    }

    /// The type is reported, not named in source code or in a test's title.
    fn is_thrown(&self) -> bool {
        const CODE: [&str; 7] = ["except ", "class ", "case ", "def ", "if ", "with ", "raise "];
        let start = self.before.trim_start_matches(['>', ' ']);
        let reported = self.after.starts_with(": ") || self.after.starts_with(" [") || self.after.starts_with(" at ");
        let qualified = start.contains('.') && !start.contains([' ', '/']);
        (reported || qualified && matches!(self.after, "" | ":")) && !CODE.iter().any(|code| start.starts_with(code))
    }

    /// It gives the line's severity: `error:`, `[ERROR]`, `a.ts(1,2): error TS2322`, `3:1  error  …`.
    fn is_label(&self) -> bool {
        let lead = self.before.trim_end();
        let in_brackets = lead.ends_with('[') && self.after.trim_start().starts_with(']');
        let in_column = self.before.ends_with("  ") && self.after.starts_with("  ");
        let is_field = ["level=", "\"level\":\"", "\"level\": \""].iter().any(|field| lead.ends_with(field));
        if in_brackets || in_column || is_field || self.is_upper_case() && !self.after.starts_with('=') {
            return true;
        }
        let leads = lead.is_empty() || lead.ends_with([':', ']', '|', '│', '>']) || lead.ends_with(" -");
        let has_code = self.after.strip_prefix(' ').and_then(|rest| rest.split_once(':')).is_some_and(|(code, _)| {
            code.ends_with(|c: char| c.is_ascii_digit()) && code.bytes().all(|b| b.is_ascii_alphanumeric())
        });
        let is_qualified = || {
            let qualifier = lead.rsplit_once(": ").map_or(lead, |(_, last)| last);
            !qualifier.contains([' ', '"', '{']) && !qualifier.eq_ignore_ascii_case("expected")
        };
        match self.after.as_bytes().first() {
            Some(b':') => !is_empty_value(&self.after[1..]) && (leads || is_qualified()),
            Some(b'[') => leads,
            Some(b' ') => has_code || lead.is_empty() && matches!(self.text, "error" | "warning"),
            _ => false,
        }
    }

    fn is_negated(&self) -> bool {
        let last = self.before.trim_end().rsplit([' ', '(']).next().unwrap_or("");
        ["no", "without", "expected", "should", "on"].iter().any(|word| last.eq_ignore_ascii_case(word))
    }

    /// `2 failed`, `1 test failed` and `Failures: 2` are summaries, unless the count is 0.
    fn tally(&self) -> Option<Kind> {
        let count = self.count_after().or_else(|| self.count_before())?;
        Some(if count.bytes().all(|b| b == b'0') { Passed } else { Summary })
    }

    fn count_after(&self) -> Option<&str> {
        let value = self.after.strip_prefix([':', '=', ' '])?.trim_start();
        let (count, rest) = value.split_at(value.bytes().take_while(u8::is_ascii_digit).count());
        let closed = rest.is_empty() || rest.starts_with([',', ')', ';']) || self.after.starts_with('=');
        (!count.is_empty() && closed && !self.text.eq_ignore_ascii_case("error")).then_some(count)
    }

    fn count_before(&self) -> Option<&str> {
        const MAX_WORDS_BETWEEN: usize = 2;
        const INTRODUCTIONS: [&str; 8] = ["found", "with", "had", "to", "of", "and", "summarizing", "were"];
        let mut words = self.before.strip_suffix(' ')?.rsplit(' ');
        for _ in 0..=MAX_WORDS_BETWEEN {
            let word = words.next()?.trim_start_matches(['(', '[']);
            if !word.is_empty() && word.bytes().all(|b| b.is_ascii_digit()) {
                // In `attempt 3 failed` the number counts nothing.
                let lead = words.next().unwrap_or("");
                let counts = !lead.ends_with(|c: char| c.is_ascii_alphabetic())
                    || INTRODUCTIONS.iter().any(|known| lead.eq_ignore_ascii_case(known));
                return counts.then_some(word);
            }
            if word.is_empty() || !word.bytes().all(|b| b.is_ascii_lowercase()) {
                break;
            }
        }
        None
    }

    /// The meaning of a word that starts with `fail`.
    fn failure(&self) -> Option<Kind> {
        if !["", "ed", "s", "ure", "ures", "ing"].iter().any(|ending| self.text[4..].eq_ignore_ascii_case(ending)) {
            return None;
        }
        let lead = self.before.trim_end().trim_end_matches(['=', '*']);
        let names_nothing = lead.is_empty() && !self.after.contains(|c: char| c.is_ascii_alphabetic());
        let is_about_all = ["BUILD", "Build", "esult:", "Tests", "tests"].iter().any(|all| lead.ends_with(all));
        let is_verdict = self.text == "Failed" && (self.before.ends_with(['.', '*']) || self.after.ends_with("s]"));
        Some(match self.is_upper_case() {
            true if names_nothing || is_about_all || self.after.starts_with(" (fail") => Summary,
            true => FailedTest,
            false if is_verdict => FailedTest,
            false if is_about_all && self.text == "failed" => Summary,
            false => Mention,
        })
    }
}

fn is_empty_value(value: &str) -> bool {
    matches!(
        value.trim().trim_end_matches(','),
        "null" | "nil" | "<nil>" | "None" | "none" | "false" | "0" | "undefined"
    )
}
