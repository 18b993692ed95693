//! Providers, their models and their keys. No answer holds a key.

use super::secrets;
use crate::api::{Body, Failure, Json, List, Path, Result, Table};
use crate::app::App;
use glassbox_config::{Endpoint, Error, Home, KeySource, Model, Secret, usual_name};
use glassbox_llm::{Client, Listed, Provider, Trial};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub fn routes(table: &mut Table) {
    table.get("/api/providers", "listProviders", "The providers that are known by name", providers);
    table.get("/api/models/{provider}", "listModels", "A provider's models", models);
    table.post(
        "/api/models",
        "findModels",
        "The models of an endpoint, with a key that is not stored yet",
        find_models,
    );
    table.get("/api/auth", "listKeys", "Which providers have a key", list);
    table.post("/api/auth", "setKey", "Store a provider's key", set);
    table.delete("/api/auth/{provider}", "deleteKey", "Remove a stored key", remove);
    table.post("/api/auth/test", "testKey", "Ask the model to call a tool", test);
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "Provider")]
struct ShownProvider {
    id: &'static str,
    name: &'static str,
    needs_key: bool,
    has_key: bool,
    key_variables: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ProviderModel {
    id: String,
    /// The day on which the provider retires it, if that is set.
    #[serde(skip_serializing_if = "Option::is_none")]
    ends_on: Option<String>,
}

impl From<Listed> for ProviderModel {
    fn from(Listed { id, ends_on }: Listed) -> ProviderModel {
        ProviderModel { id, ends_on: ends_on.map(|day| day.to_string()) }
    }
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct KeyStatus {
    provider: String,
    has_key: bool,
    source: Option<KeyPlace>,
    /// It is the configured model's provider's, and is not sent to that model's endpoint.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    is_for_another_endpoint: bool,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
enum KeyPlace {
    File,
    Environment,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct NewKey {
    provider: String,
    #[serde(alias = "apiKey")]
    key: Secret,
    /// The one endpoint that it goes to; empty for the provider's own. Unless given, those that the config names now.
    base_url: Option<String>,
}

/// What is left out comes from the config and the stored keys.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct KeyTest {
    provider: Option<String>,
    #[serde(alias = "apiKey")]
    key: Option<Secret>,
    #[serde(alias = "modelId")]
    model: Option<String>,
    base_url: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct KeyTested {
    ok: bool,
    message: String,
    /// What is wrong with a model that answered: it calls no tool, or is to be retired.
    warnings: Vec<String>,
}

async fn providers(app: App) -> Result<Json<List<ShownProvider>>> {
    let shown = |&Provider { id, name, needs_key, .. }: &Provider| {
        let key_variables = glassbox_config::key_variables(id);
        Ok(ShownProvider { id, name, needs_key, key_variables, has_key: status(&app.home, id)?.has_key })
    };
    Ok(List::whole(glassbox_llm::providers().iter().map(shown).collect::<Result<Vec<_>>>()?))
}

async fn models(app: App, Path(provider): Path<String>) -> Result<Json<List<ProviderModel>>> {
    if glassbox_llm::provider(&provider).is_none() && !app.home.config()?.model.provider.eq_ignore_ascii_case(&provider)
    {
        return Err(Failure::not_found("there is no such provider; GET /api/providers lists them"));
    }
    Ok(List::whole(glassbox_llm::models(&app.home, &provider).await?.into_iter().map(ProviderModel::from)))
}

async fn find_models(app: App, Body(asked): Body<KeyTest>) -> Result<Json<List<ProviderModel>>> {
    let (model, client) = client_for(&app, asked).await?;
    let offered = glassbox_llm::offered_models(client.ok().flatten().as_ref(), &model.provider).await;
    Ok(List::whole(offered.into_iter().map(ProviderModel::from)))
}

async fn list(app: App) -> Result<Json<List<KeyStatus>>> {
    let own = app.home.stored_keys()?.into_keys().filter(|name| glassbox_llm::provider(name).is_none());
    let names = glassbox_llm::providers().iter().map(|provider| provider.id.to_owned()).chain(own);
    Ok(List::whole(names.map(|name| status(&app.home, &name)).collect::<Result<Vec<_>>>()?))
}

async fn set(app: App, Body(NewKey { provider, key, base_url }): Body<NewKey>) -> Result<Json<KeyStatus>> {
    app.blocking(move |app| {
        let no_url = || Failure::invalid("baseUrl is no http or https URL; give one, or leave it out");
        let endpoints = match base_url {
            Some(url) if url.trim().is_empty() => Vec::from_iter(Endpoint::usual_for(&provider)),
            Some(url) => vec![Endpoint::parse(&url).ok_or_else(no_url)?],
            None if app.home.is_configured() => app.home.config()?.endpoints_of(&provider),
            None => Vec::new(),
        };
        app.home.set_key(&usual_name(&provider), &key, &endpoints)?;
        app.audit(&format!("stored a key for {}", usual_name(&provider)));
        status(&app.home, &usual_name(&provider)).map(Json)
    })
    .await
}

async fn remove(app: App, Path(provider): Path<String>) -> Result<Json<KeyStatus>> {
    app.blocking(move |app| {
        let is_its = |name: &String| usual_name(name) == usual_name(&provider);
        let stored: Vec<_> = app.home.stored_keys()?.into_keys().filter(is_its).collect();
        if stored.is_empty() {
            return Err(Failure::not_found("no key is stored for it; one from the environment must be unset there"));
        }
        stored.iter().try_for_each(|name| app.home.remove_key(name).map(drop))?;
        app.audit(&format!("removed the key of {}", usual_name(&provider)));
        status(&app.home, &usual_name(&provider)).map(Json)
    })
    .await
}

async fn test(app: App, Body(asked): Body<KeyTest>) -> Result<Json<KeyTested>> {
    let failed = |message| Ok(Json(KeyTested { ok: false, message, warnings: Vec::new() }));
    let client = match client_for(&app, asked).await? {
        (_, Ok(Some(client))) => client,
        (model, Ok(None)) => return failed(format!("{} has no key; give one", model.provider)),
        (_, Err(error)) => return failed(error.to_string()),
    };
    let (done, no_tool) = match client.test().await {
        Ok(Trial::CallsTools) => ("answered and called a tool", None),
        Ok(Trial::AnswersOnly) => {
            ("answered", Some("it called no tool when asked to; choose a model that can".to_owned()))
        }
        Err(error) => return failed(error.to_string()),
    };
    let retirement = client.retirement().await.map(|(problem, remedy)| format!("{problem}; {remedy}"));
    let warnings = no_tool.into_iter().chain(retirement).collect();
    Ok(Json(KeyTested { ok: true, message: format!("{} {done}", client.name()), warnings }))
}

async fn client_for(app: &App, asked: KeyTest) -> Result<(Model, glassbox_llm::Result<Option<Client>>)> {
    let given = |text: Option<String>| text.map(|text| text.trim().to_owned()).filter(|text| !text.is_empty());
    let mut model = app.home.config()?.model.clone();
    if let Some(provider) = given(asked.provider).filter(|name| usual_name(name) != usual_name(&model.provider)) {
        let suggested = glassbox_llm::provider(&provider).and_then(|known| known.models.first());
        model = Model { id: suggested.copied().unwrap_or_default().to_owned(), provider, base_url: None };
    }
    model.id = given(asked.model).unwrap_or(model.id);
    // An empty address asks for the provider's own.
    model.base_url = given(asked.base_url.or(model.base_url));
    let saved_url = app.home.config()?.model.base_url.clone().unwrap_or_default();
    if model.base_url.as_mut().is_some_and(|url| !secrets::restore_url(url, &saved_url)) {
        return Err(Failure::invalid(format!("baseUrl: {}", secrets::OF_ANOTHER_SERVER)));
    }
    let client = match asked.key.filter(|key| !key.expose().is_empty()) {
        Some(key) => Client::with_key(&model, &key).map(Some),
        None => {
            let model = model.clone();
            app.blocking(move |app| Ok(Client::new(&app.home, &model))).await?
        }
    };
    Ok((model, client))
}

fn status(home: &Home, provider: &str) -> Result<KeyStatus> {
    let source = home.key(provider)?.map(|key| match key.source {
        KeySource::File => KeyPlace::File,
        KeySource::Variable(_) => KeyPlace::Environment,
    });
    let config = home.config()?;
    let is_withheld = |endpoint| matches!(home.key_for(provider, endpoint), Err(Error::KeyElsewhere { .. }));
    let is_for_another_endpoint = usual_name(provider) == usual_name(&config.model.provider)
        && config.endpoints_of(provider).first().is_some_and(is_withheld);
    Ok(KeyStatus { provider: provider.to_lowercase(), has_key: source.is_some(), source, is_for_another_endpoint })
}
