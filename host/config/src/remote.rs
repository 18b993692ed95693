//! A repository's URL, in the forms that git takes.

use crate::Secret;
use percent_encoding::percent_decode_str;
use url::Url;

#[derive(Clone, Debug, PartialEq)]
pub struct Remote {
    /// Without credentials, so it may be shown, and saved in a clone.
    pub url: String,
    /// With its port; None for a path on this machine.
    pub host: Option<(String, u16)>,
    pub(crate) credentials: Option<(String, Secret)>,
}

const FORMS: &str = "give an https://, ssh:// or git@host:path URL, or a path";

impl Remote {
    pub(crate) fn parse(text: &str) -> Result<Remote, String> {
        if text.is_empty() || text.starts_with('-') || text.contains(char::is_control) {
            return Err(FORMS.to_owned());
        }
        // As git has it: a colon before the first slash makes it more than a path.
        let remote = match text.split_once(':').filter(|(before, _)| !before.contains('/')) {
            None => Remote { url: text.to_owned(), host: None, credentials: None },
            Some((_, rest)) if rest.starts_with(':') => {
                return Err(format!("a remote helper can run programs; {FORMS}"));
            }
            Some((_, rest)) if rest.starts_with("//") => Remote::of_url(text)?,
            Some((_, path)) if path.is_empty() || path.starts_with('-') => return Err(FORMS.to_owned()),
            Some((login, _)) => {
                let host = login.rsplit('@').next().unwrap_or(login).to_owned();
                Remote { url: text.to_owned(), host: Some((host, 22)), credentials: None }
            }
        };
        match &remote.host {
            Some((host, _)) if host.is_empty() || host.starts_with('-') || host.contains(' ') => Err(FORMS.to_owned()),
            _ => Ok(remote),
        }
    }

    fn of_url(text: &str) -> Result<Remote, String> {
        let mut url = Url::parse(text).map_err(|error| format!("{error}; {FORMS}"))?;
        let decoded = |part: &str| percent_decode_str(part).decode_utf8_lossy().into_owned();
        let (user, password) = (decoded(url.username()), url.password().map(decoded));
        let port = match url.scheme() {
            "file" => return Ok(Remote { url: text.to_owned(), host: None, credentials: None }),
            "https" => 443,
            "http" => 80,
            "ssh" | "git+ssh" if !user.starts_with('-') => 22,
            "git" => 9418,
            _ => return Err(FORMS.to_owned()),
        };
        let credentials = match password {
            Some(password) => Some((user, Secret::new(&password))),
            // GitHub's form: the token alone. Bitbucket's and Azure's URLs have a plain user name there.
            None if port != 22 && user.len() >= 32 => Some(("x-access-token".to_owned(), Secret::new(&user))),
            None => None,
        };
        if credentials.is_some() {
            let _ = (url.set_username(""), url.set_password(None));
        }
        let host = (decoded(url.host_str().unwrap_or_default()), url.port().unwrap_or(port));
        Ok(Remote { url: url.into(), host: Some(host), credentials })
    }
}
