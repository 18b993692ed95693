//! Tells a test command by its words, with the patterns of `test_commands.txt`.

const TABLE: &str = include_str!("test_commands.txt");
const MOST_LAUNCHERS: usize = 4;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Usual,
    /// It has an option that shows what the tests print.
    ShowsPrints,
}

/// None for any other command. `variables` are those that it sets, as `NAME=value`.
pub fn kind_of(variables: &[&str], words: &[&str]) -> Option<Kind> {
    let (always, rest) = TABLE.split_once("[always]")?.1.split_once("[launchers]")?;
    let (launchers, tests) = rest.split_once("[tests]")?;
    let mut starts = vec![words];
    for _ in 0..MOST_LAUNCHERS {
        let launched = |words| patterns(launchers).flat_map(move |pattern| remainders(&pattern, words));
        starts.extend(Vec::from_iter(starts.iter().copied().flat_map(launched)));
        starts.sort_by_key(|words| words.len());
        starts.dedup_by_key(|words| words.len());
    }
    let fits = |pattern: Vec<&str>| starts.iter().any(|words| !remainders(&pattern, words).is_empty());
    let paragraph = tests.split("\n\n").find(|paragraph| patterns(paragraph).any(fits))?;

    let pairs = words.windows(2).map(|pair| pair.join("="));
    let scripts = words.iter().filter(|word| word.starts_with("test")).map(|word| word.replace(['-', '_'], ":"));
    let scripts = scripts.filter(|word| !word.contains(['/', '.']));
    let given = variables.iter().chain(words).filter(|word| !word.starts_with("test")).map(|word| word.to_string());
    let given = Vec::from_iter(given.chain(scripts).chain(pairs.filter(|pair| pair.starts_with('-'))));
    let has_option = |mark: char| {
        let lists = always.lines().chain(paragraph.lines()).filter_map(|line| line.trim().strip_prefix(mark));
        lists.flat_map(str::split_whitespace).any(|option| given.iter().any(|word| is_like(option, word)))
    };
    (!has_option('!')).then(|| if has_option('+') { Kind::ShowsPrints } else { Kind::Usual })
}

/// Whether the text is the pattern, in which `*` stands for any text.
pub fn is_like(pattern: &str, text: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else { return pattern == text };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    let between = text.strip_prefix(start).and_then(|text| text.strip_suffix(end));
    between.and_then(|text| middle.split('*').try_fold(text, |text, part| Some(text.split_once(part)?.1))).is_some()
}

fn patterns(text: &str) -> impl Iterator<Item = Vec<&str>> {
    let lines = text.lines().filter(|line| line.starts_with(char::is_alphabetic));
    lines.map(|line| line.split_whitespace().collect())
}

/// What is left of the words after the pattern, for each way in which they start with it.
fn remainders<'a>(pattern: &[&str], words: &'a [&'a str]) -> Vec<&'a [&'a str]> {
    let is_one_of = |choices: &str, word: &str| choices.split('|').any(|choice| is_like(choice, word));
    let program = words.first().and_then(|path| path.rsplit('/').next());
    let mut left = Vec::from_iter(program.filter(|name| is_one_of(pattern[0], name)).map(|_| &words[1..]));
    for &part in &pattern[1..] {
        if let Some(with_value) = part.strip_prefix('{').and_then(|part| part.strip_suffix('}')) {
            let after_option = |words: &&'a [&'a str]| match *words.first()? {
                word if is_one_of(with_value, word) => words.get(2..),
                word if word.starts_with('-') || word.contains('=') || word.parse::<u32>().is_ok() => Some(&words[1..]),
                _ => None,
            };
            left = left.into_iter().flat_map(|words| std::iter::successors(Some(words), after_option)).collect();
        } else if part == "$" {
            left.retain(|words| words.is_empty());
        } else {
            left.retain(|words| words.first().is_some_and(|word| is_one_of(part, word)));
            left.iter_mut().for_each(|words| *words = &words[1..]);
        }
    }
    left
}
