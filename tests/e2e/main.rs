//! End-to-end tests of the binary, built as one executable. Those that need an installed runner,
//! browser or engine are `#[ignore]`d; `scripts/test` provides these and runs them all.

mod engine;
mod support;

mod agent;
mod architecture;
mod authoring;
mod backends;
mod backup;
mod browser;
mod browser_pipe;
mod browser_workbench;
mod ci_logs;
mod cli;
mod confinement;
mod conformance;
mod contract;
mod diagnosis;
mod examine;
mod faults;
mod firefox;
#[cfg(feature = "cluster")]
mod fleet;
mod hook;
mod inputs;
mod invariants;
mod kb;
#[cfg(feature = "cluster")]
mod kubernetes;
mod latest;
mod manual;
mod markdown;
mod mcp_install;
mod model_server;
mod playwright;
mod plugins;
mod processes;
mod providers;
mod recorded;
mod reports;
mod retention;
mod run_view;
mod runners;
mod savepoints;
mod sealed;
mod second_user;
mod secrets;
mod selection;
mod service;
mod setup;
mod sources;
mod stored_formats;
mod team;
mod text_form;
mod unchanged;
mod verdicts;
mod vocabulary;
mod without_proc;
mod workbench;
