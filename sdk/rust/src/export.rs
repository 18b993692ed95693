/// Makes a type the component's plugin: `export!(MyPlugin: adapter, reports)`.
///
/// The kinds are `adapter`, `reports`, `logs`, `filter`, `retrieval` and `embedding`. For a
/// [`LineParser`](crate::lines::LineParser), `lines` stands in place of `logs`. An adapter may add `examiner`.
#[macro_export]
macro_rules! export {
    ($plugin:ident: $($kind:ident),+) => {
        $crate::export!(@one $plugin plugin);
        $($crate::export!(@one $plugin $kind);)+
    };
    (@one $plugin:ident plugin) => { $crate::export!(@call $plugin plugin export_plugin); };
    (@one $plugin:ident adapter) => { $crate::export!(@call $plugin adapter export_adapter); };
    (@one $plugin:ident examiner) => { $crate::export!(@call $plugin examiner export_examiner); };
    (@one $plugin:ident reports) => { $crate::export!(@call $plugin reports export_reports); };
    (@one $plugin:ident logs) => { $crate::export!(@call $plugin logs export_logs); };
    (@one $plugin:ident lines) => {
        const _: () = {
            #[cfg(target_family = "wasm")]
            type Exported = $crate::lines::Lines<$plugin>;
            #[cfg(target_family = "wasm")]
            $crate::bindings::logs::export_logs!(Exported with_types_in $crate::bindings::logs);
        };
    };
    (@one $plugin:ident filter) => { $crate::export!(@call $plugin filter export_filter); };
    (@one $plugin:ident retrieval) => { $crate::export!(@call $plugin retrieval export_retrieval); };
    (@one $plugin:ident embedding) => { $crate::export!(@call $plugin embedding export_embedding); };
    (@call $plugin:ident $module:ident $export:ident) => {
        #[cfg(target_family = "wasm")]
        $crate::bindings::$module::$export!($plugin with_types_in $crate::bindings::$module);
        // A native linker refuses the exports' names, and without them the plugin would be dead code.
        #[cfg(not(target_family = "wasm"))]
        const _: fn() -> $crate::Manifest = <$plugin as $crate::Plugin>::describe;
    };
}
