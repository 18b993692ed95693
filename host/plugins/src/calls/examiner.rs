//! Calls to an adapter that [examines](Plugin::examines).

use super::adapter::checked_file;
use super::ensure;
use crate::bindings::{adapter, examiner};
use crate::instance::exported;
use crate::{Error, Fault, Launch, Plugin, Roots};
use glassbox_model::Attrs;
use glassbox_model::trial::{
    Call, Coverage, Function, Hit, Observations, Probe, Site, Start, Task, TestName, Values, Watch,
};

impl Plugin {
    pub fn starts(&self, roots: &Roots) -> Result<Vec<Start>, Error> {
        self.with_instance(Some(roots), |mut instance| {
            let guest = exported!(instance, examiner)?;
            instance.read(|store| guest.call_starts(store))??.into_iter().map(checked_start).collect()
        })
    }

    /// The arguments to add to the start's, and the files to write.
    pub fn arrange(&self, roots: &Roots, start: Option<&Start>, task: &Task) -> Result<(Vec<String>, Launch), Error> {
        self.with_instance(Some(roots), |mut instance| {
            let guest = exported!(instance, examiner)?;
            let start = start.cloned().map(|Start { id, arguments, folder, variables, attrs }| examiner::Start {
                attrs: attrs.0,
                id,
                arguments,
                folder,
                variables,
            });
            let examiner::Arrangement { arguments, files } =
                instance.call(|store| guest.call_arrange(store, start.as_ref(), &lower_task(task.clone())))??;
            ensure!(!arguments.concat().contains('\0'), "an argument holds a NUL");
            let file = |(path, text): (String, String)| adapter::ScratchFile {
                path,
                contents: text.into(),
                executable: false,
            };
            let files = files.into_iter().map(file).map(checked_file).collect::<Result<_, _>>()?;
            Ok((arguments, Launch { files, ..Launch::default() }))
        })
    }

    pub fn observe(&self, roots: &Roots) -> Result<Observations, Error> {
        self.with_instance(Some(roots), |mut instance| {
            let guest = exported!(instance, examiner)?;
            checked_observations(instance.read(|store| guest.call_observe(store))??)
        })
    }
}

fn checked_start(examiner::Start { id, arguments, folder, variables, attrs }: examiner::Start) -> Result<Start, Fault> {
    ensure!(!arguments.is_empty() && folder.starts_with('/'), "a start lacks its program or its folder");
    ensure!(!arguments.iter().chain([&folder]).any(|word| word.contains('\0')), "a start holds a NUL");
    Ok(Start { id, arguments, folder, variables, attrs: Attrs(attrs) })
}

fn lower_task(Task { tests, watches, probe, attrs }: Task) -> examiner::Task {
    let test = |TestName { file, name, project, is_subject }| examiner::TestName { file, name, project, is_subject };
    let watch = |Watch { function: Function { file, name, first_line, last_line, handle }, line }| examiner::Watch {
        function: examiner::Function { file, name, first_line, last_line, handle },
        line,
    };
    examiner::Task {
        tests: tests.into_iter().map(test).collect(),
        watches: watches.into_iter().map(watch).collect(),
        probe: probe.map(|Probe { file, line, expressions }| examiner::Probe { file, line, expressions }),
        attrs: attrs.0,
    }
}

fn checked_observations(seen: examiner::Observations) -> Result<Observations, Fault> {
    let examiner::Observations { functions, coverage, calls, hits, attrs } = seen;
    let indices = coverage.iter().flat_map(|coverage| &coverage.sites).map(|site| site.function);
    for index in indices.chain(calls.iter().map(|call| call.function)) {
        ensure!((index as usize) < functions.len(), "it names the function {index}, out of {}", functions.len());
    }
    let function = |examiner::Function { file, name, first_line, last_line, handle }| Function {
        file,
        name,
        first_line,
        last_line,
        handle,
    };
    let site = |examiner::Site { function, line, branch }| Site { function: function as usize, line, branch };
    let covered =
        |examiner::Coverage { attempt, sites }| Coverage { attempt, sites: sites.into_iter().map(site).collect() };
    let call = |examiner::Call { attempt, function, arguments, returned, raised, locals, lines }| Call {
        attempt,
        function: function as usize,
        values: Values { arguments, returned, raised, locals },
        lines,
    };
    Ok(Observations {
        functions: functions.into_iter().map(function).collect(),
        coverage: coverage.into_iter().map(covered).collect(),
        calls: calls.into_iter().map(call).collect(),
        hits: hits.into_iter().map(|examiner::Hit { time, values }| Hit { time, values }).collect(),
        attrs: Attrs(attrs),
    })
}
