//! What a dev server, a framework's development build or a browser driver says of itself on every page.

use glassbox_sdk::filter::Item;
use glassbox_sdk::{kind, level, value, view};

/// In lower case, as are the other lists.
#[rustfmt::skip]
const TAGS: &[&str] = &[
    "[vite]", "[hmr]", "[wds]", "[webpack-dev-server]", "[webpack-dev-middleware]", "[webpack.progress]", "[fast refresh]",
    "[turbopack]", "[rsbuild]", "[rspack", "[parcel]", "[esm-hmr]", "[browsersync]", "[bs]", "[livereload]", "[nodemon]",
    "[astro]", "[remix]", "--playwright--",
];
#[rustfmt::skip]
const NOTICES: &[&str] = &[
    "download the react devtools", "download the vue devtools", "download the apollo devtools", "nuxt devtools",
    "vue devtools", "running vue in development mode", "running a development build of vue", "is running in development mode",
    "is running in the development mode", "lit is in dev mode", "live reload enabled", "<suspense> is an experimental feature",
    "react router future flag warning", "cdn.tailwindcss.com should not be used",
    "this is a development server",
];
/// How a dev server reports that it has built or started.
#[rustfmt::skip]
const PROGRESS: &[&str] = &[
    "compiled successfully", "compiling /", "✓ compiled", "compiled client and server", "wait  - compiling", "✓ ready in",
    "✓ starting", "▲ next.js", "vite v", "➜  local:", "➜  network:", "➜  press h", "- local:", "- network:",
    "waiting for application s", "application startup complete", "application shutdown complete", "started server process",
    "finished server process", "uvicorn running on", "started reloader process", "watching for file changes",
    "press ctrl+c to quit", "* serving flask app", "* running on ", "* debug mode:", "quit the server with",
];
/// What a tagged warning or error is about, if not about the user's code.
const CONNECTION_WORDS: &[&str] = &["connect", "websocket", "reload", "restart"];
#[rustfmt::skip]
const PATHS: &[&str] = &[
    "/@vite/", "/@react-refresh", "/__vite_ping", "/_next/webpack-hmr", "/_next/hmr", "/_next/static/development/", "/__nextjs",
    ".hot-update.", "/__webpack_hmr", "/__webpack_dev_server__", "/sockjs-node", "/ng-cli-ws", "/rsbuild-hmr", "/livereload",
    "/browser-sync/", "/__nuxt_devtools__", "/_nuxt/builds/meta/dev.json", "/.well-known/appspecific/com.chrome.devtools",
];

/// A dev server's report of a build that failed is no chatter.
pub fn is_chatter(item: &Item) -> bool {
    let holds = |text: &str, list: &[&str]| list.iter().any(|part| text.contains(part));
    if let Some(request) = view::Request::cast(&item.kind, &item.attrs) {
        return holds(request.path(), PATHS) || is_reload_socket(request);
    }
    let is_console = item.kind == kind::CONSOLE;
    if !is_console && (item.kind != kind::LOG || item.level > level::WARN) {
        return false;
    }
    let text = crate::head(item.text.lines().next().unwrap_or_default(), 300).to_lowercase();
    if !is_console && item.level == level::WARN {
        return holds(&text, NOTICES);
    }
    let is_of_connection = holds(&text, CONNECTION_WORDS) && !holds(&text, &["proxy", "failed to reload"]);
    let is_quiet = item.level < level::WARN && !holds(&text, &["error", "fail"]);
    holds(&text, NOTICES)
        || holds(&text, TAGS) && (is_quiet || is_of_connection)
        || is_quiet && holds(&text, PROGRESS)
        || is_console && text.starts_with("websocket connection to") && holds(&text, PATHS)
}

/// Vite listens at its root and webpack at `/ws`. An application may too, so only a socket that opened counts.
fn is_reload_socket(request: view::Request<'_>) -> bool {
    request.resource() == Some(value::resource::WEBSOCKET)
        && matches!(request.path(), "/" | "/ws" | "/_nuxt/")
        && request.status() == Some(101)
        && request.failure().is_none()
}

#[cfg(test)]
mod tests {
    use super::*;
    use glassbox_sdk::level::{ERROR, INFO, WARN};
    use glassbox_sdk::{AttrsExt, key};

    #[test]
    fn a_dev_servers_errors_and_the_applications_words_stay() {
        let lines = [
            (true, INFO, "[vite] hot updated: /src/App.tsx"),
            (true, INFO, "[HMR] Waiting for update signal from WDS..."),
            (true, INFO, "[Fast Refresh] done in 212ms"),
            (true, INFO, "Download the React DevTools for a better development experience"),
            (true, ERROR, "[webpack-dev-server] Disconnected!"),
            (true, ERROR, "WebSocket connection to 'ws://shop.test/_next/webpack-hmr' failed"),
            (false, ERROR, "[vite] Internal Server Error\nFailed to resolve import"),
            (false, ERROR, "[hmr] Failed to reload /src/App.tsx"),
            (false, WARN, "[webpack-dev-server] WARNING in ./src/cart.js"),
            (false, ERROR, "WebSocket connection to 'ws://shop.test/prices' failed"),
            (false, INFO, "connected to the price feed"),
        ];
        for (expected, level, text) in lines {
            assert_eq!(is_chatter(&Item::new(kind::CONSOLE, level, text)), expected, "{text}");
        }
    }

    #[test]
    fn requests_are_known_by_their_path() {
        for (expected, path) in [(true, "/main.1f.hot-update.json"), (true, "/__nextjs_font/a"), (false, "/api/cart")] {
            let mut request = Item::new(kind::NETWORK, INFO, "");
            request.attrs.add(key::URL, format!("http://shop.test{path}"));
            assert_eq!(is_chatter(&request), expected, "{path}");
        }
    }
}
