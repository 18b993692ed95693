//! What one line of TAP says, without its indentation.

use crate::point::Point;

pub enum Line<'a> {
    Version,
    Plan {
        count: usize,
    },
    Point(Point),
    Subtest(&'a str),
    Comment(&'a str),
    YamlStart,
    BailOut(&'a str),
    /// prove's heading for the stream of one file: `t/cart.t ....`.
    File(&'a str),
    Other,
}

impl Line<'_> {
    pub fn parse(line: &str) -> Line<'_> {
        if let Some(comment) = line.strip_prefix('#') {
            let comment = comment.strip_prefix(' ').unwrap_or(comment);
            return comment.strip_prefix("Subtest:").map_or(Line::Comment(comment), |name| Line::Subtest(name.trim()));
        }
        if let Some(point) = point(line) {
            return Line::Point(point);
        }
        let plan = line.strip_prefix("1..").and_then(|rest| rest.split('#').next()?.trim().parse().ok());
        let heading =
            line.split_once(" ..").filter(|(file, dots)| !file.contains(' ') && dots.bytes().all(|c| c == b'.'));
        match (plan, heading) {
            (Some(count), _) => Line::Plan { count },
            (_, Some((file, _))) if file.contains(['.', '/']) => Line::File(file),
            _ if line == "---" => Line::YamlStart,
            _ if after_word(line, "TAP version").is_some() => Line::Version,
            _ => after_word(line, "Bail out!").map_or(Line::Other, |reason| Line::BailOut(reason.trim())),
        }
    }
}

fn after_word<'a>(text: &'a str, word: &str) -> Option<&'a str> {
    text.split_at_checked(word.len()).filter(|(start, _)| start.eq_ignore_ascii_case(word)).map(|(_, rest)| rest)
}

fn point(line: &str) -> Option<Point> {
    let rest = line.strip_prefix("not ").unwrap_or(line).strip_prefix("ok")?;
    if !rest.is_empty() && !rest.starts_with(' ') {
        return None;
    }
    let rest = rest.trim_start();
    let (first_word, after) = rest.split_once(' ').unwrap_or((rest, ""));
    let number = first_word.parse().ok();
    let rest = if number.is_some() { after.trim_start() } else { rest };
    let rest = rest.strip_prefix("- ").unwrap_or(rest);
    let mut point = Point { is_ok: line.starts_with("ok"), number, ..Point::default() };
    let mut characters = rest.chars();
    while let Some(c) = characters.next() {
        let after = characters.as_str();
        if c == '\\' && after.starts_with(['\\', '#']) {
            point.description.extend(characters.next());
        } else if c == '#'
            && ["SKIP", "TODO", "time="].iter().any(|word| after_word(after.trim_start(), word).is_some())
        {
            match after_word(after.trim_start(), "time=") {
                Some(time) => point.duration_ms = time.trim_end_matches("ms").parse().unwrap_or(0.0),
                None => point.is_excused = true,
            }
            break;
        } else {
            point.description.push(c);
        }
    }
    Some(point)
}
