//! Generated bindings. No component has this whole world: each export is looked up on its own.

wasmtime::component::bindgen!({
    path: "../../wit",
    inline: "package glassbox:host;
        world everything {
            include glassbox:plugin/test-adapter@0.1.0;
            include glassbox:plugin/report-reader@0.1.0;
            include glassbox:plugin/log-parser@0.1.0;
            include glassbox:plugin/telemetry-filter@0.1.0;
            import glassbox:plugin/endpoint@0.1.0;
            import glassbox:plugin/kb@0.1.0;
        }",
    world: "glassbox:host/everything",
});

pub use exports::glassbox::plugin::{adapter, filter, logs, plugin, reports};
pub use glassbox::plugin::{endpoint, evidence, files, host, kb, types};
