//! Turns the flags and a project's wishes into the plugins of one run.
//!
//! Invariant (flags win): where a flag and the project name the same plugin, the project gives
//! only its order and settings.
//! Invariant (only the user grants): grants come from the library, by the hash of the bytes loaded.
//! Invariant (unused is free): of an installed plugin that nobody names, nothing is read.

use crate::capability::Identity;
use crate::catalog::check_pin;
use crate::component::Component;
use crate::grant::Grants;
use crate::kind::kinds_of;
use crate::plugin::{Engaged, Terms};
use crate::set::Entry;
use crate::{
    Bundled, Catalog, Contents, Error, Fault, Found, Grant, Manifest, Origin, Plugin, Plugins, Wish, settings,
};
use serde_json::Value;
use std::sync::Arc;
use std::time::Instant;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Choice {
    /// `--plugin NAME|FILE`
    pub with: Vec<String>,
    /// `--without NAME`
    pub without: Vec<String>,
}

impl Catalog {
    /// Finds what is wrong with the flags, as far as that needs no compiling.
    pub fn check(&self, choice: &Choice, wishes: &[Wish]) -> Result<(), Error> {
        let mut has_file = false;
        for wanted in &choice.with {
            match self.find(wanted)? {
                Found::File(path) => {
                    kinds_of(Contents::Wasm(&self.read(&path)?)).map_err(|fault| fault.of(wanted))?;
                    has_file = true;
                }
                found if choice.without.contains(wanted) && !self.replaces_bundled(&found) => {
                    return Err(Error::ChosenAndExcluded { name: wanted.clone() });
                }
                _ => {}
            }
        }
        for name in &choice.without {
            if self.find_name(name)?.is_none() && !wishes.iter().any(|wish| wish.name == *name) {
                // It may be a file's name, which `choose` has the better message for.
                let conflict = has_file.then(|| self.choose(choice, &[]).err()).flatten();
                return Err(conflict.unwrap_or_else(|| self.unknown(name)));
            }
        }
        Ok(())
    }

    /// A flag that cannot be followed and a wrong setting are errors. A plugin that misbehaves, or
    /// that only the project wants and is not to be had, is left out with a warning.
    pub fn choose(&self, choice: &Choice, wishes: &[Wish]) -> Result<Plugins, Error> {
        self.choose_with(choice, wishes, |error| match error {
            Error::Setting { .. } => Err(error),
            _ => Ok(format!("from glassbox.toml, {error}")),
        })
    }

    /// For a stored run, with the [`Plugins::wishes`] that it recorded. Whatever cannot be had here is a warning.
    pub fn choose_again(&self, choice: &Choice, recorded: &[Wish]) -> Result<Plugins, Error> {
        self.choose_with(choice, recorded, |error| Ok(format!("of this run's plugins, {error}")))
    }

    /// `unmet` turns the error of a wish into a warning, or passes it on.
    fn choose_with(
        &self,
        choice: &Choice,
        wishes: &[Wish],
        unmet: fn(Error) -> Result<String, Error>,
    ) -> Result<Plugins, Error> {
        let mut chooser = Chooser { catalog: self, choice, wishes, entries: Vec::new() };
        let mut warnings = Vec::new();
        for (index, wanted) in choice.with.iter().enumerate() {
            if !choice.with[..index].contains(wanted) {
                match chooser.add_flagged(wanted) {
                    Err(error) if error.is_misbehaviour_on_loading() => warnings.push(error.to_string()),
                    other => other?,
                }
            }
        }
        let flagged = chooser.entries.len();
        for wish in wishes {
            warnings.extend(chooser.add_wished(wish).err().map(unmet).transpose()?);
        }
        let mut met: Vec<Wish> = chooser.entries.iter().map(|entry| chooser.as_wish(entry)).collect();
        // A flag overrides the project's pin.
        met[..flagged].iter_mut().for_each(|wish| wish.sha256 = None);
        for &bundled in self.bundled() {
            if !chooser.has(bundled.name) && !chooser.is_left_out(bundled.name) {
                chooser.entries.push(Entry::bundled(self, bundled, Terms::default()));
            } else if !chooser.has(bundled.name) {
                met.push(Wish { name: bundled.name.to_owned(), is_left_out: true, ..Wish::default() });
            }
        }
        Ok(Plugins { entries: chooser.entries.into(), wishes: met.into(), warnings: warnings.into() })
    }

    /// Loads a plugin, and says who it is and what it holds. The pin is for those that are not bundled.
    pub(crate) fn identify(&self, found: &Found, pin: Option<&str>) -> Result<(Arc<Component>, Identity), Error> {
        let (component, identity) = match found {
            Found::Bundled(bundled) => return self.identify_bundled(*bundled).map_err(|fault| fault.of(bundled.name)),
            Found::Installed(installed) => {
                let (name, sha256) = (&installed.about.manifest.name, &installed.about.sha256);
                check_pin(sha256, pin).map_err(|fault| fault.of(name))?;
                let component = self.load_file(&installed.component(), Some(sha256));
                let component = component.map_err(|error| installed.explain(error))?;
                (component, Identity { assets: Some(installed.assets()), ..Identity::new(name, Origin::Installed) })
            }
            Found::File(path) => {
                let component = self.load_file(path, pin)?;
                let handle = std::path::absolute(path).as_ref().unwrap_or(path).to_string_lossy().into_owned();
                let identity = Identity { handle, ..Identity::new(&component.about.manifest.name, Origin::File) };
                (component, identity)
            }
        };
        let grants = Grants::usable(&component.about.manifest, &self.library().granted(&component.about.sha256));
        Ok((component, Identity { grants, ..identity }))
    }

    pub(crate) fn identify_bundled(&self, bundled: Bundled) -> Result<(Arc<Component>, Identity), Fault> {
        let component = self.load_bundled(bundled)?;
        let grants = Grants::usable(&component.about.manifest, &Grant::ALL);
        Ok((component, Identity { grants, ..Identity::new(bundled.name, Origin::Bundled) }))
    }

    fn replaces_bundled(&self, found: &Found) -> bool {
        matches!(found, Found::Installed(installed) if self.bundled_named(&installed.about.manifest.name).is_some())
    }
}

struct Chooser<'a> {
    catalog: &'a Catalog,
    choice: &'a Choice,
    wishes: &'a [Wish],
    entries: Vec<Entry>,
}

impl Chooser<'_> {
    fn has(&self, name: &str) -> bool {
        self.entries.iter().any(|entry| entry.name() == name)
    }

    fn wish(&self, name: &str) -> Option<&Wish> {
        self.wishes.iter().find(|wish| wish.name == name)
    }

    /// The wish that would choose this entry again.
    fn as_wish(&self, entry: &Entry) -> Wish {
        let of_file = entry.if_loaded().filter(|plugin| plugin.identity().origin == Origin::File);
        let file = of_file.map(|plugin| plugin.identity().handle.clone().into());
        let Wish { sha256, order, settings, .. } = self.wish(entry.name()).cloned().unwrap_or_default();
        Wish { name: entry.name().to_owned(), file, sha256, order, settings, ..Wish::default() }
    }

    fn is_left_out(&self, name: &str) -> bool {
        self.choice.without.iter().any(|other| other == name) || self.wish(name).is_some_and(|wish| wish.is_left_out)
    }

    fn add_flagged(&mut self, wanted: &str) -> Result<(), Error> {
        let entry = self.entry(self.catalog.find(wanted)?, None)?;
        let name = entry.name().to_owned();
        if self.has(&name) {
            return Err(Error::SameName { name });
        }
        // With a bundled plugin of that name, `--without` means that one.
        if self.choice.without.contains(&name) && self.catalog.bundled_named(&name).is_none() {
            return Err(Error::ChosenAndExcluded { name });
        }
        self.entries.push(entry);
        Ok(())
    }

    fn add_wished(&mut self, wish: &Wish) -> Result<(), Error> {
        if self.has(&wish.name) || self.choice.without.contains(&wish.name) {
            return Ok(());
        }
        let found = match &wish.file {
            Some(file) => Some(Found::File(file.clone())),
            None => self.catalog.find_name(&wish.name)?,
        };
        if wish.is_left_out {
            let is_known = found.is_some() || wish.source.is_some();
            return if is_known { Ok(()) } else { Err(self.catalog.unknown(&wish.name)) };
        }
        // With a source, the project means another plugin than the bundled one of that name.
        let found = found.filter(|found| wish.source.is_none() || !matches!(found, Found::Bundled(_)));
        let found = found.ok_or_else(|| Fault::NotInstalled(install_command(wish)).of(&wish.name))?;
        let entry = self.entry(found, wish.sha256.as_deref())?;
        if entry.name() != wish.name {
            return Err(Fault::OtherName(entry.name().to_owned()).of(&wish.name));
        }
        self.entries.push(entry);
        Ok(())
    }

    fn entry(&self, found: Found, pin: Option<&str>) -> Result<Entry, Error> {
        let began = Instant::now();
        if let Found::Bundled(bundled) = found {
            let named = |fault: Fault| fault.of(bundled.name);
            if pin.is_some() {
                check_pin(&bundled.contents.sha256(), pin).map_err(named)?;
            }
            let terms = match self.wish(bundled.name) {
                Some(_) => self.terms(&self.catalog.load_bundled(bundled).map_err(named)?.about.manifest)?,
                None => Terms { is_chosen: true, ..Terms::default() },
            };
            return Ok(Entry::bundled(self.catalog, bundled, terms));
        }
        let (component, identity) = self.catalog.identify(&found, pin)?;
        let manifest = &component.about.manifest;
        let replaced = self.catalog.bundled_named(&manifest.name).filter(|bundled| !self.is_left_out(bundled.name));
        Ok(Entry::Loaded(Plugin::new(Engaged {
            identity: Arc::new(identity),
            terms: self.terms(manifest)?,
            fallback: replaced.map(|bundled| Entry::bundled(self.catalog, bundled, Terms::default())),
            loading: began.elapsed(),
            component,
        })))
    }

    fn terms(&self, manifest: &Manifest) -> Result<Terms, Error> {
        let wish = self.wish(&manifest.name);
        let settings = Value::Object(wish.map(|wish| wish.settings.clone()).unwrap_or_default());
        settings::check(manifest, &settings)?;
        Ok(Terms { is_chosen: true, order: wish.and_then(|wish| wish.order), settings: Some(settings.to_string()) })
    }
}

fn install_command(wish: &Wish) -> String {
    let source = wish.source.as_deref().and_then(|source| shlex::try_quote(source).ok());
    let pin = wish.sha256.as_ref().map_or(String::new(), |sha256| format!(" --sha256 {sha256}"));
    format!("glassbox plugin install {}{pin}", source.as_deref().unwrap_or("SOURCE"))
}
