//! The login that `docker login` stored for a registry, in Docker's `config.json` or with a credential helper.

use docker_credential::{CredentialRetrievalError as Error, DockerCredential};
use oci_client::secrets::RegistryAuth;

/// The name under which Docker stores the login for `docker.io`.
const DOCKER_HUB: &str = "https://index.docker.io/v1/";
/// How a helper says that it has no login for a registry.
const NOT_FOUND: &str = "credentials not found";

/// A login that cannot be read is only a warning, as a public plugin needs none.
pub fn for_registry(registry: &str) -> RegistryAuth {
    let problem = match docker_credential::get_credential(if registry == "docker.io" { DOCKER_HUB } else { registry }) {
        Ok(DockerCredential::UsernamePassword(user, password)) => return RegistryAuth::Basic(user, password),
        // The last is also what a missing file gives.
        Err(Error::NoCredentialConfigured | Error::ConfigNotFound | Error::ConfigReadError) => {
            return RegistryAuth::Anonymous;
        }
        Err(Error::HelperFailure { stdout, .. }) if stdout.contains(NOT_FOUND) => return RegistryAuth::Anonymous,
        // Its output may hold the password.
        Err(Error::HelperFailure { helper, .. }) => format!("{helper} failed"),
        Err(Error::HelperCommunicationError) => "its credential helper cannot be run; check PATH".to_owned(),
        Ok(DockerCredential::IdentityToken(_)) => "it is an identity token; log in with a password".to_owned(),
        Err(error) => error.to_string(),
    };
    tracing::warn!("pulling without Docker's login for {registry}: {problem}");
    RegistryAuth::Anonymous
}
