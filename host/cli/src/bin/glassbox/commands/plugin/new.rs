use crate::output;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use glassbox_authoring::{Language, Project};
use glassbox_plugins::Kind;
use std::path::Path;

/// Start a plugin of your own in ./NAME, from a sample that works
#[derive(clap::Args)]
pub struct Args {
    name: String,
    #[arg(long, ignore_case = true, value_parser = one_of(&Kind::ALL, Kind::name))]
    kind: Kind,
    #[arg(long, ignore_case = true, value_parser = one_of(&Language::ALL, Language::name), default_value = "rust")]
    lang: Language,
}

pub fn execute(Args { name, kind, lang }: &Args) -> anyhow::Result<()> {
    Project::create(Path::new("."), name, *kind, *lang)?;
    let mut told = format!("made the {} {name}; its code is in {name}/{}", kind.name(), lang.source());
    if glassbox::wiring::catalog().bundled().iter().any(|bundled| bundled.name == name) {
        told += "\nwhere it is used, it replaces the bundled plugin of that name";
    }
    Ok(output::print(&format!("{told}\n  cd {name}\n  glassbox plugin build\n  glassbox plugin test"))?)
}

fn one_of<T>(all: &'static [T], name: fn(T) -> &'static str) -> impl TypedValueParser<Value = T>
where
    T: Copy + Send + Sync + 'static,
{
    PossibleValuesParser::new(all.iter().copied().map(name)).try_map(move |given| {
        all.iter().copied().find(|&one| name(one).eq_ignore_ascii_case(&given)).ok_or("it is not one of the values")
    })
}
