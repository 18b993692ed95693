//! Reads and writes as much of the shell's syntax as it takes to start a runner again.

/// What gives a runner its variables in a shell text.
#[derive(Default)]
pub(crate) struct Prefix<'a> {
    /// Earlier commands that only set variables, by whether the folder had been changed.
    pub before_cd: Vec<String>,
    pub after_cd: Vec<String>,
    /// The words in front of the runner's name.
    pub words: Vec<&'a str>,
}

impl<'a> Prefix<'a> {
    /// Of the command with this number among those that name `runner`; if none does, of the only one that runs a program.
    pub fn of(text: &'a str, runner: &str, number: usize) -> Prefix<'a> {
        let commands = commands(text);
        let sets_variables = |words: &[&str]| {
            ["export", ".", "source"].contains(&words[0]) || words.iter().all(|word| is_assignment(word))
        };
        let names_it = |word: &&str| word.rsplit('/').next().and_then(|name| name.split('.').next()) == Some(runner);
        let programs = || commands.iter().enumerate().filter(|(_, words)| words[0] != "cd" && !sets_variables(words));
        let named = programs().filter_map(|(at, words)| Some((at, words.iter().position(names_it)?)));
        let only = programs().next().filter(|_| programs().count() == 1).map(|(at, words)| {
            (at, words.iter().take_while(|word| is_assignment(word) || word.ends_with("env")).count())
        });
        let Some((at, length)) = named.take(number + 1).last().or(only) else { return Prefix::default() };

        let (before, after) =
            commands[..at].split_at(commands[..at].iter().take_while(|words| words[0] != "cd").count());
        let settings = |commands: &[Vec<&str>]| {
            commands.iter().filter(|words| sets_variables(words)).map(|words| words.join(" ")).collect()
        };
        Prefix { before_cd: settings(before), after_cd: settings(after), words: commands[at][..length].to_vec() }
    }
}

/// The word as a shell needs it.
pub(crate) fn quote(word: &str) -> String {
    let is_plain = !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "/._-+:=@,%".contains(c));
    if is_plain { word.to_owned() } else { format!("'{}'", word.replace('\'', "'\\''")) }
}

/// The simple commands of a shell text, each as its words with their quotes.
pub(crate) fn commands(text: &str) -> Vec<Vec<&str>> {
    let (mut commands, mut words, mut start) = (Vec::new(), Vec::new(), 0);
    // The characters that will close the quotes and substitutions which are open.
    let (mut open, mut is_escaped) = (Vec::new(), false);
    for (at, c) in text.char_indices().chain([(text.len(), '\n')]) {
        match (open.last(), c) {
            _ if std::mem::take(&mut is_escaped) => {}
            (Some(&closer), _) if closer == c => drop(open.pop()),
            (Some('\''), _) => {}
            (_, '\\') => is_escaped = true,
            (closer, '(') if text[..at].ends_with('$') || closer == Some(&')') => open.push(')'),
            (Some('"'), _) => {}
            (_, '\'' | '"' | '`') => open.push(c),
            (None, '&') if text[..at].ends_with('>') => {}
            (None, ' ' | '\t' | ';' | '&' | '|' | '\n') => {
                words.extend(Some(&text[start..at]).filter(|word| !word.is_empty() && *word != "\\\n"));
                start = at + 1;
                if !" \t".contains(c) && !words.is_empty() {
                    commands.push(std::mem::take(&mut words));
                }
            }
            _ => {}
        }
    }
    commands
}

/// `name`, if a command of the text starts a program by that word.
pub(crate) fn program<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    let programs = commands(text).into_iter().filter_map(|words| words.into_iter().find(|word| !is_assignment(word)));
    programs.into_iter().find(|program| *program == name)
}

pub(crate) fn is_assignment(word: &str) -> bool {
    let is_name = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    word.split_once('=').is_some_and(|(name, _)| is_name(name))
}
