//! Finds the cluster, and asks its API within a time limit.

use crate::objects::{Event, List, Object, Pod};
use futures::{AsyncBufRead, Stream, StreamExt};
use kube::api::{AttachParams, AttachedProcess, DeleteParams, ListParams, LogParams, Patch, WatchEvent, WatchParams};
use kube::config::{KubeConfigOptions, KubeconfigError};
use kube::core::Request;
use kube::{Client, Config};
use serde::de::DeserializeOwned;
use serde_json::Value;
use std::env;
use std::time::Duration;

const ANSWER_TIMEOUT: Duration = Duration::from_secs(10);
const NO_CLUSTER: &str = "no Kubernetes cluster is configured; set KUBECONFIG to the file that kubectl uses";

/// The root of a kind's paths, and its name there.
pub type Kind = (&'static str, &'static str);
pub const JOBS: Kind = ("/apis/batch/v1", "jobs");
pub const POLICIES: Kind = ("/apis/networking.k8s.io/v1", "networkpolicies");
const PODS: Kind = ("/api/v1", "pods");
const EVENTS: Kind = ("/api/v1", "events");

#[derive(Clone)]
pub struct Api {
    client: Client,
    pub namespace: String,
}

#[derive(Debug)]
pub struct Error {
    /// The status of the answer, if there was one.
    pub code: Option<u16>,
    text: String,
}

pub type Result<T> = std::result::Result<T, Error>;

impl Api {
    pub async fn connect() -> Result<Api> {
        glassbox_http::install_tls_provider();
        let config = config().await.map_err(Error::other)?;
        let namespace = config.default_namespace.clone();
        // It may run the kubeconfig's credential helper, and wait for it.
        let client = async { tokio::task::spawn_blocking(|| Client::try_from(config)).await.map_err(Error::other) };
        Ok(Api { client: in_time(client).await??, namespace })
    }

    pub fn within(&self, namespace: Option<&str>) -> Api {
        Api { client: self.client.clone(), namespace: namespace.unwrap_or(&self.namespace).to_owned() }
    }

    pub async fn pods(&self, labels: Option<&str>) -> Result<List<Pod>> {
        self.list(PODS, &ListParams { label_selector: labels.map(str::to_owned), ..ListParams::default() }).await
    }

    /// Those about the objects that have this value in that field, such as `kind=Pod`; the latest last.
    pub async fn warnings(&self, about: &str) -> Result<Vec<Event>> {
        let params = ListParams::default().fields(&format!("type=Warning,involvedObject.{about}"));
        let mut events: Vec<Event> = self.list(EVENTS, &params).await?.items;
        events.sort_by(|a, b| a.last_timestamp.cmp(&b.last_timestamp));
        Ok(events)
    }

    pub async fn watch_pods(
        &self,
        labels: Option<&str>,
        version: &str,
    ) -> Result<impl Stream<Item = Result<WatchEvent<Pod>>> + use<>> {
        let params = WatchParams { label_selector: labels.map(str::to_owned), ..WatchParams::default() };
        let request = self.of(PODS).watch(&params.disable_bookmarks(), version).map_err(Error::other)?;
        Ok(in_time(self.client.request_events(request)).await?.map(|event| event.map_err(Error::from)))
    }

    pub async fn log(&self, pod: &str, params: &LogParams) -> Result<impl AsyncBufRead + use<>> {
        in_time(self.client.request_stream(self.of(PODS).logs(pod, params).map_err(Error::other)?)).await
    }

    pub async fn exec(&self, pod: &str, command: Vec<String>, params: &AttachParams) -> Result<AttachedProcess> {
        let pods = kube::Api::<k8s_openapi::api::core::v1::Pod>::namespaced(self.client.clone(), &self.namespace);
        in_time(pods.exec(pod, command, params)).await
    }

    pub async fn create(&self, kind: Kind, object: &Value) -> Result<Object> {
        let request = self.of(kind).create(&Default::default(), object.to_string().into()).map_err(Error::other)?;
        in_time(self.client.request(request)).await
    }

    pub async fn patch(&self, kind: Kind, name: &str, change: &Value) -> Result<()> {
        let request = self.of(kind).patch(name, &Default::default(), &Patch::Merge(change)).map_err(Error::other)?;
        in_time(self.client.request_text(request)).await.map(drop)
    }

    /// With all that it owns.
    pub async fn delete(&self, kind: Kind, name: &str) -> Result<()> {
        let request = self.of(kind).delete(name, &DeleteParams::background()).map_err(Error::other)?;
        in_time(self.client.request_text(request)).await.map(drop)
    }

    async fn list<T: DeserializeOwned>(&self, kind: Kind, params: &ListParams) -> Result<List<T>> {
        in_time(self.client.request(self.of(kind).list(params).map_err(Error::other)?)).await
    }

    fn of(&self, (root, name): Kind) -> Request {
        Request::new(format!("{root}/namespaces/{}/{name}", self.namespace))
    }
}

/// A kubeconfig that is named but broken must not lead to another cluster, so there is no falling back.
async fn config() -> std::result::Result<Config, String> {
    let is_set = |name| env::var_os(name).is_some_and(|value| !value.is_empty());
    if is_set("KUBECONFIG") || env::home_dir().is_some_and(|home| home.join(".kube/config").exists()) {
        let problem = match Config::from_kubeconfig(&KubeConfigOptions::default()).await {
            Ok(config) => return Ok(config),
            // The parser would quote the file, which holds keys.
            Err(KubeconfigError::Parse(_)) => "it is not valid".to_owned(),
            Err(KubeconfigError::ReadConfig(error, path)) => format!("{}: {error}", path.display()),
            Err(error) => error.to_string(),
        };
        Err(format!("the kubeconfig cannot be used: {problem}; check KUBECONFIG"))
    } else if is_set("KUBERNETES_SERVICE_HOST") {
        Config::incluster().map_err(|error| format!("this pod has no service account's token: {error}; mount one"))
    } else {
        Err(NO_CLUSTER.to_owned())
    }
}

async fn in_time<T, E: Into<Error>>(asked: impl Future<Output = std::result::Result<T, E>>) -> Result<T> {
    let late = |_| Error::other(format!("the cluster did not answer within {} s", ANSWER_TIMEOUT.as_secs()));
    tokio::time::timeout(ANSWER_TIMEOUT, asked).await.map_err(late)?.map_err(Into::into)
}

impl Error {
    pub fn other(text: impl ToString) -> Error {
        Error { code: None, text: text.to_string() }
    }

    /// Whether asking again would get the same answer.
    pub fn is_refusal(&self) -> bool {
        matches!(self.code, Some(400..=403 | 422))
    }
}

impl From<kube::Error> for Error {
    fn from(error: kube::Error) -> Error {
        match error {
            kube::Error::Api(status) if status.code == 401 => {
                Error { code: Some(401), text: "the cluster does not take the credentials; log in again".to_owned() }
            }
            kube::Error::Api(status) => Error { code: Some(status.code), text: status.message },
            // The library would quote the helper's variables and its output, which may hold a token.
            kube::Error::Auth(_) => {
                Error::other("the kubeconfig's credentials cannot be had; check that kubectl works")
            }
            other => Error::other(format!("the cluster cannot be reached: {}", glassbox_http::root_cause(&other))),
        }
    }
}

impl std::fmt::Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.text)
    }
}
