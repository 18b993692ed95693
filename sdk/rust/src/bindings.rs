//! Generated bindings. Each export has a world of its own, so that a plugin can pick any set of
//! them: the linker merges the worlds of the `export!` calls that it finds.

#![allow(missing_docs, clippy::too_many_arguments)]

pub mod imports {
    wit_bindgen::generate!({
        path: "../../wit",
        inline: "package glassbox:sdk-imports;
            world imports {
                import glassbox:plugin/evidence@0.1.0;
                import glassbox:plugin/host@0.1.0;
                import glassbox:plugin/files@0.1.0;
                import glassbox:plugin/endpoint@0.1.0;
                import glassbox:plugin/kb@0.1.0;
            }",
        world: "glassbox:sdk-imports/imports",
        generate_all,
        generate_unused_types: true,
        additional_derives: [PartialEq],
    });
}

macro_rules! exported {
    ($module:ident, $macro_name:literal, $wit:literal $(, $shared:literal => $rust:ident)*) => {
        pub mod $module {
            wit_bindgen::generate!({
                path: "../../wit",
                inline: $wit,
                generate_all,
                with: { $($shared: crate::bindings::imports::glassbox::plugin::$rust,)* },
                pub_export_macro: true,
                export_macro_name: $macro_name,
                additional_derives: [PartialEq],
            });
        }
    };
}

exported!(plugin, "export_plugin",
    "package glassbox:sdk-plugin; world only-plugin { export glassbox:plugin/plugin@0.1.0; }",
    "glassbox:plugin/types@0.1.0" => types);
exported!(adapter, "export_adapter",
    "package glassbox:sdk-adapter; world only-adapter { export glassbox:plugin/adapter@0.1.0; }",
    "glassbox:plugin/types@0.1.0" => types, "glassbox:plugin/evidence@0.1.0" => evidence);
exported!(examiner, "export_examiner",
    "package glassbox:sdk-examiner; world only-examiner { export glassbox:plugin/examiner@0.1.0; }",
    "glassbox:plugin/types@0.1.0" => types);
exported!(reports, "export_reports",
    "package glassbox:sdk-reports; world only-reports { export glassbox:plugin/reports@0.1.0; }",
    "glassbox:plugin/types@0.1.0" => types, "glassbox:plugin/evidence@0.1.0" => evidence);
exported!(logs, "export_logs",
    "package glassbox:sdk-logs; world only-logs { export glassbox:plugin/logs@0.1.0; }",
    "glassbox:plugin/types@0.1.0" => types);
exported!(filter, "export_filter",
    "package glassbox:sdk-filter; world only-filter { export glassbox:plugin/filter@0.1.0; }",
    "glassbox:plugin/types@0.1.0" => types);
exported!(retrieval, "export_retrieval",
    "package glassbox:sdk-retrieval; world only-retrieval { export glassbox:plugin/retrieval@0.1.0; }",
    "glassbox:plugin/types@0.1.0" => types);
exported!(embedding, "export_embedding",
    "package glassbox:sdk-embedding; world only-embedding { export glassbox:plugin/embedding@0.1.0; }",
    "glassbox:plugin/types@0.1.0" => types);
