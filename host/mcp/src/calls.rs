//! What each tool does. An error's text starts as the contract's does, and then says what to do.

use crate::arguments::{Arguments, Result, invalid};
use crate::catalog::Name;
use crate::http::Confined;
use crate::session::Session;
use glassbox_kb::{Draft, Search};
use glassbox_model::{Caller, Role, Status};
use glassbox_runs::{
    Budget, DigestRequest, Error, ExamineRequest, Finished, Fix, Query, QueryType, Question, Reply, RunRequest, Runs,
    SecondPass, Started,
};
use rmcp::model::ProgressNotificationParam;
use rmcp::service::{RequestContext, RoleServer};
use serde_json::json;
use std::path::PathBuf;
use std::time::{Duration, Instant};

/// Keeps clients waiting that reset their timeout on progress.
const PROGRESS_INTERVAL: Duration = Duration::from_secs(2);

pub struct Call<'a> {
    pub runs: &'a Runs,
    /// Set when the call came over HTTP.
    pub confined: Option<&'a Confined>,
    pub session: &'a Session,
    pub arguments: Arguments<'a>,
    pub context: &'a RequestContext<RoleServer>,
}

impl Call<'_> {
    pub async fn answer(&self, name: Name) -> Result<Reply> {
        if self.confined.is_some() {
            let reads = matches!(name, Name::Query | Name::SearchKnowledge | Name::InspectTrace | Name::DomSnapshot);
            let role = if reads { Role::Read } else { Role::Contribute };
            self.remote_caller()?.check_role(role).map_err(|error| error.to_string())?;
        }
        match name {
            Name::Run => self.run().await,
            Name::Query => self.query().await,
            Name::Examine => self.examine().await,
            Name::Execute => self.execute().await.map(Reply::Json),
            Name::Digest => self.digest().await,
            Name::SearchKnowledge => self.search_knowledge().await,
            Name::RecordFix => self.record_fix().await,
            Name::InspectTrace => {
                let text = Some(self.arguments.required("trace_id", Arguments::word)?);
                self.read(Query { query_type: QueryType::Trace, text, ..paging(self.arguments)? }).await
            }
            Name::DomSnapshot => {
                let at_ms = Some(self.arguments.required("millisecond_offset", Arguments::count)?);
                self.read(Query { query_type: QueryType::Dom, at_ms, ..paging(self.arguments)? }).await
            }
            Name::CreateSavepoint => self.create_savepoint().await,
            Name::Scenario => self.scenario().await,
        }
    }

    /// Over HTTP.
    fn remote_caller(&self) -> Result<&Caller> {
        let request = self.context.extensions.get::<http::request::Parts>();
        request.and_then(|request| request.extensions.get()).ok_or_else(|| "the caller is not known".to_owned())
    }

    /// None for the process's own user.
    fn caller(&self) -> Result<Option<Caller>> {
        self.confined.map(|_| self.remote_caller().cloned()).transpose()
    }

    fn run_request(&self) -> Result<RunRequest> {
        let arguments = self.arguments;
        Ok(RunRequest {
            command: arguments.required("entry_command", Arguments::word)?,
            cwd: arguments.text("cwd")?.filter(|cwd| !cwd.is_empty()).map(PathBuf::from),
            env: arguments.env()?,
            sandbox_id: arguments.text("sandbox_id")?,
            containers: arguments.words("target_containers")?,
            pods: arguments.words("target_pods")?,
            log_files: arguments.words("log_files")?.into_iter().map(PathBuf::from).collect(),
            source_maps: arguments.text("source_map_base_path")?.map(PathBuf::from),
            timeout: arguments.duration("timeout_ms")?,
            summary: arguments.summary_options(false)?,
            second_pass: SecondPass { is_wanted: arguments.flag("examine")?, ..SecondPass::default() },
            ..RunRequest::default()
        })
    }

    /// None waits to the end.
    fn wait(&self, given: Option<Duration>) -> Option<Duration> {
        given.or(self.runs.settings().wait).filter(|wait| !wait.is_zero())
    }

    async fn run(&self) -> Result<Reply> {
        let wait = self.wait(self.arguments.duration("wait_ms")?);
        let mut request = self.run_request()?;
        request.second_pass.answer_by = wait.map(|wait| Instant::now() + wait);
        let (mut started, turn) = match self.confined {
            Some(confined) => {
                let (workspace, turn) = confined.enter(self.remote_caller()?, self.arguments, &self.context.ct).await?;
                request.second_pass.answer_by = wait.map(|wait| Instant::now() + wait);
                (workspace.start(request).await.map_err(|error| error.to_string())?, Some(turn))
            }
            None => (self.runs.start(request).await.map_err(|error| error.to_string())?, None),
        };
        self.session.note_run(self.arguments)?;
        if let Some(finished) = self.follow(&mut started, wait).await.map_err(|error| error.to_string())? {
            return Ok(Reply::Json(finished.diagnosis.to_json()));
        }
        let reply = self.runs.still_running(started.run.clone()).await.map_err(|error| error.to_string());
        if let Some(turn) = turn {
            tokio::spawn(turn.lasting(async move { started.finished().await }));
        }
        reply.map(Reply::Json)
    }

    async fn examine(&self) -> Result<Reply> {
        let (arguments, cancel) = (self.arguments, self.context.ct.clone());
        let budget = arguments.summary_options(false)?.budget.unwrap_or(Budget::SUMMARY);
        let question = Question::parse(&arguments.required("question", Arguments::word)?, &arguments.scalars("args")?);
        let (question, test) = (question.map_err(invalid)?, arguments.text("test")?);
        let run_id = self.resolve(arguments.required("run_id", Arguments::word)?).await?;
        let request = ExamineRequest { run_id, question, test, timeout: self.wait(arguments.duration("wait_ms")?) };
        let answer = match self.confined {
            Some(confined) => confined.examine(request, cancel).await?,
            None => self.runs.examine(request, cancel).await.map_err(|error| error.to_string())?,
        };
        Ok(Reply::Json(answer.to_json(budget)))
    }

    async fn execute(&self) -> Result<String> {
        let (request, cancel) = (self.run_request()?, self.context.ct.clone());
        let Some(confined) = self.confined else {
            return self.runs.execute(request, cancel).await.map_err(|error| error.to_string());
        };
        let (workspace, turn) = confined.enter(self.remote_caller()?, self.arguments, &cancel).await?;
        turn.lasting(workspace.execute(request, cancel)).await.map_err(|error| error.to_string())
    }

    /// Its callers read `passed` from the reply, so it waits to the end unless told otherwise.
    async fn scenario(&self) -> Result<Reply> {
        let restores = self.arguments.required("restore_savepoint_after", Arguments::flag)?;
        let restore = self.arguments.text("savepoint_name")?.filter(|name| restores && !name.is_empty());
        if restores && restore.is_none() {
            return Err(invalid("restore_savepoint_after needs savepoint_name; nothing was run"));
        }
        let wait = self.arguments.duration("wait_ms")?.filter(|wait| !wait.is_zero());
        let explain = |error| match error {
            Error::Docker(_) | Error::Restore { .. } => format!("Restore savepoint failed: {error}"),
            _ => format!("run_deterministic_scenario: run failed before storing: {error}"),
        };
        let mut started =
            self.runs.start(RunRequest { is_traced: true, restore, ..self.run_request()? }).await.map_err(explain)?;
        self.session.note_run(self.arguments)?;
        let Some(Finished { run, .. }) = self.follow(&mut started, wait).await.map_err(explain)? else {
            return self.runs.still_running(started.run).await.map(Reply::Json).map_err(explain);
        };
        let reply = json!({
            "passed": run.status == Status::Ok, "run_id": run.id, "trace_id": run.trace_id,
            "exit_code": run.exit_code, "execution_time_ms": run.duration_ms, "status": run.status,
        });
        Ok(Reply::Json(reply.to_string()))
    }

    /// None if the run outlasts `wait`. Cancelling the call ends the command.
    async fn follow(&self, started: &mut Started, wait: Option<Duration>) -> glassbox_runs::Result<Option<Finished>> {
        let began = Instant::now();
        loop {
            let left = wait.map_or(PROGRESS_INTERVAL, |wait| wait.saturating_sub(began.elapsed()));
            tokio::select! {
                finished = started.finished() => return finished.map(Some),
                () = self.context.ct.cancelled() => {
                    started.cancel();
                    return started.finished().await.map(Some);
                }
                () = tokio::time::sleep(left.min(PROGRESS_INTERVAL)) => {}
            }
            if wait.is_some_and(|wait| began.elapsed() >= wait) {
                return Ok(None);
            }
            if let Some(token) = self.context.meta.get_progress_token() {
                let progress = ProgressNotificationParam::new(token, began.elapsed().as_secs_f64());
                // A client that has gone is noticed through the call's cancellation.
                let _ = self.context.peer.notify_progress(progress.with_message(started.last_line())).await;
            }
        }
    }

    async fn resolve(&self, id: String) -> Result<String> {
        let (scope, caller) = (self.session.scope(self.arguments)?, self.caller()?);
        self.blocking(move |runs| match caller {
            Some(caller) => runs.resolve_for(&caller, &id, &scope),
            None => runs.resolve(&id, &scope),
        })
        .await
    }

    async fn query(&self) -> Result<Reply> {
        let run_id = self.arguments.required("run_id", Arguments::word)?;
        let asked = self.arguments.required("query", Arguments::object)?;
        let mut query = Query {
            query_type: QueryType::parse(&asked.required("type", Arguments::word)?).map_err(invalid)?,
            status: asked.number("status")?.map(|status| status as u16),
            request_url: asked.text("request_url")?.filter(|url| !url.is_empty()),
            text: asked.text("text")?,
            at_ms: asked.count("millisecond_offset")?,
            from_end: asked.flag("from_end")?.unwrap_or_default(),
            ..paging(asked)?
        };
        query.options.budget = query.options.budget.or(self.arguments.summary_options(true)?.budget);
        let wait = self.wait(asked.duration("wait_ms")?.or(self.arguments.duration("wait_ms")?));
        self.ask(&self.resolve(run_id).await?, query, wait).await.map_err(|error| error.to_string())
    }

    async fn read(&self, query: Query) -> Result<Reply> {
        let as_in_the_contract = |error: String| error.replacen("run not found", "Run not found", 1);
        let run_id =
            self.resolve(self.arguments.required("run_id", Arguments::word)?).await.map_err(as_in_the_contract)?;
        self.ask(&run_id, query, self.wait(None)).await.map_err(|error| as_in_the_contract(error.to_string()))
    }

    async fn ask(&self, run_id: &str, query: Query, wait: Option<Duration>) -> glassbox_runs::Result<Reply> {
        let reply = self.context.ct.run_until_cancelled(self.runs.query(run_id, query, wait)).await;
        reply.unwrap_or_else(|| Err(Error::Invalid("the query was cancelled".to_owned())))
    }

    async fn digest(&self) -> Result<Reply> {
        let arguments = self.arguments;
        // `log_files` is the name in the other tools, so a model may well use it here.
        let paths = [arguments.words("files")?, arguments.words("paths")?, arguments.words("log_files")?].concat();
        let text = arguments.text("text")?;
        if paths.is_empty() && text.is_none() {
            return Err(invalid("give `files` (paths) or `text` (the log itself)"));
        }
        if paths.iter().any(|path| ["-", "/dev/stdin", "/dev/fd/0"].contains(&path.as_str())) {
            return Err(invalid("standard input carries this connection; pass the log as `text`"));
        }
        let cwd = PathBuf::from(arguments.text("cwd")?.unwrap_or_default());
        let request = DigestRequest {
            paths: paths.iter().map(|path| cwd.join(path)).collect(),
            cwd: Some(cwd).filter(|cwd| !cwd.as_os_str().is_empty()),
            text,
            source_maps: arguments.text("source_map_base_path")?.map(PathBuf::from),
            sandbox_id: arguments.text("sandbox_id")?,
            summary: arguments.summary_options(false)?,
            ..DigestRequest::default()
        };
        let finished = match self.confined {
            // A workspace takes the paths from `cwd` itself.
            Some(confined) => {
                let paths = paths.into_iter().map(PathBuf::from).collect();
                confined
                    .digest(self.remote_caller()?, arguments, DigestRequest { paths, ..request }, &self.context.ct)
                    .await
            }
            None => self.runs.digest(request).await.map_err(|error| error.to_string()),
        };
        let summary = finished?.diagnosis.to_json();
        self.session.note_run(arguments)?;
        Ok(Reply::Json(summary))
    }

    async fn search_knowledge(&self) -> Result<Reply> {
        let arguments = self.arguments;
        let search = Search {
            text: arguments.required("query", Arguments::word)?,
            repo: arguments.text("repo")?.filter(|repo| !repo.is_empty()),
            top: arguments.count("top_k")?.map(|top| u32::try_from(top).unwrap_or(u32::MAX)),
            min_score: arguments.number("min_score")?,
        };
        // A caller over HTTP knows no folder of this machine.
        let cwd = arguments.text("cwd")?.filter(|cwd| !cwd.is_empty() && self.confined.is_none()).map(PathBuf::from);
        let (budget, caller) = (arguments.summary_options(false)?.budget, self.caller()?);
        self.blocking(move |runs| runs.search_knowledge(caller.as_ref(), search, cwd, budget)).await.map(Reply::Json)
    }

    async fn record_fix(&self) -> Result<Reply> {
        let arguments = self.arguments;
        // An entry has it as `rootCause`, so a model may well call it that here.
        let root_cause =
            arguments.word("rootCause")?.map_or_else(|| arguments.required("root_cause", Arguments::word), Ok)?;
        let draft = Draft {
            repo: arguments.text("repo")?.unwrap_or_default(),
            problem: arguments.text("problem")?.unwrap_or_default(),
            root_cause,
            fix: arguments.required("fix", Arguments::text)?,
            evidence: arguments.words("evidence")?,
            tags: arguments.words("tags")?,
            source: "record_fix",
            ..Draft::default()
        };
        let (run_id, cause) = (arguments.required("run_id", Arguments::word)?, arguments.count("cause")?);
        let diagnosis = Fix { run_id: self.resolve(run_id).await?, cause: cause.map(|cause| cause as usize), draft };
        let caller = self.caller()?;
        self.blocking(move |runs| Ok(runs.record(caller.as_ref(), diagnosis)?.reply())).await.map(Reply::Json)
    }

    async fn blocking(
        &self,
        work: impl FnOnce(&Runs) -> glassbox_runs::Result<String> + Send + 'static,
    ) -> Result<String> {
        let runs = self.runs.clone();
        let reply = tokio::task::spawn_blocking(move || work(&runs)).await.map_err(Error::from).flatten();
        reply.map_err(|error| error.to_string())
    }

    async fn create_savepoint(&self) -> Result<Reply> {
        let name = self.arguments.required("savepoint_name", Arguments::word)?;
        let savepoint =
            self.runs.create_savepoint(&name).await.map_err(|error| format!("createSavepoint failed: {error}"))?;
        let mut reply = json!({"ok": true, "message": format!("Savepoint \"{name}\" created.")});
        if !savepoint.notes.is_empty() {
            reply["notes"] = json!(savepoint.notes);
        }
        Ok(Reply::Json(reply.to_string()))
    }
}

/// The arguments that all reading tools share.
fn paging(arguments: Arguments<'_>) -> Result<Query> {
    Ok(Query {
        test: arguments.text("test")?.filter(|name| !name.is_empty()),
        offset: arguments.count("offset")?.unwrap_or_default().min(u64::from(u32::MAX)) as usize,
        options: arguments.summary_options(true)?,
        ..Query::default()
    })
}
