//! Generated bindings. No component has this whole world: each export is looked up on its own.

wasmtime::component::bindgen!({
    path: "../../wit",
    inline: "package glassbox:host;
        world everything {
            include glassbox:plugin/examining-adapter@0.1.0;
            include glassbox:plugin/report-reader@0.1.0;
            include glassbox:plugin/log-parser@0.1.0;
            include glassbox:plugin/telemetry-filter@0.1.0;
            include glassbox:plugin/kb-retriever@0.1.0;
            include glassbox:plugin/embedder@0.1.0;
        }",
    world: "glassbox:host/everything",
});

pub use exports::glassbox::plugin::{adapter, embedding, examiner, filter, logs, plugin, reports, retrieval};
pub use glassbox::plugin::{endpoint, evidence, files, host, kb, types};
