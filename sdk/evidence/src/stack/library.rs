//! Tells dependencies and runtimes from the user's own code.

/// Folders that hold dependencies, at any depth.
#[rustfmt::skip]
const FOLDERS: &[&str] = &[
    "node_modules", "site-packages", "dist-packages", "vendor", ".cargo", "rustc", "gems",
    "__cypress", "libsanitizer", "compiler-rt", "sysdeps", "csu", "nptl",
];
/// Two folders that mark a dependency only when one is in the other.
const NESTED_FOLDERS: [(&str, &str); 5] =
    [("pkg", "mod"), ("lib", "ruby"), ("webpack", "bootstrap"), ("webpack", "runtime"), ("rustlib", "src")];
#[rustfmt::skip]
const PREFIXES: &[&str] = &[
    "node:", "vg_replace_", "pptr:", "<", "/usr/lib/", "/usr/local/lib/", "/usr/include/", "/usr/local/go/",
    "library/core/", "library/std/", "library/alloc/", "/opt/homebrew/", "/Library/Developer/", "/Applications/Xcode",
];
#[rustfmt::skip]
const NAMESPACES: &[&str] = &[
    "java.", "javax.", "jakarta.", "jdk.", "sun.", "kotlin.", "scala.", "android.", "androidx.", "junit.", "org.junit.",
    "org.testng.", "io.cucumber.", "org.opentest4j.", "org.hamcrest.", "org.assertj.", "org.mockito.",
    "org.springframework.", "org.hibernate.", "org.gradle.", "org.apache.maven.", "org.apache.catalina.",
    "org.apache.coyote.", "org.apache.tomcat.", "org.apache.commons.", "org.apache.http.", "org.apache.hc.",
    "org.eclipse.jetty.", "org.openqa.", "com.microsoft.playwright.", "io.restassured.", "org.testcontainers.",
    "com.fasterxml.", "com.google.common.", "com.google.gson.", "io.netty.", "okhttp3.", "reactor.", "kotlinx.",
    "org.postgresql.", "com.mysql.", "org.h2.", "org.sqlite.", "com.zaxxer.", "org.codehaus.groovy.",
    "System.", "Microsoft.", "Xunit.", "NUnit.", "Newtonsoft.", "Npgsql.", "Moq.", "FluentAssertions.",
];

/// Whether a path or URL is that of a dependency or of the runtime.
pub fn is_library(file: &str) -> bool {
    let file = file.strip_prefix("file://").unwrap_or(file);
    let is_go = file.ends_with(".go") || file.ends_with(".s");
    let is_old_node = file.starts_with("internal/") && file.ends_with(".js");
    let parts = file.split(['/', '\\']);
    let is_library_folder = |(folder, child): (&str, &str)| {
        FOLDERS.contains(&folder)
            || NESTED_FOLDERS.contains(&(folder, child))
            || matches!(folder, "lib" | "lib64")
                && child.strip_prefix("python").is_some_and(|rest| rest.starts_with(['2', '3']))
            || folder.starts_with("Python") && child == "Lib"
            || is_go && folder == "src" && matches!(child, "runtime" | "testing")
    };
    // Rails shortens a gem's path to `rack (3.0.8) lib/rack.rb`.
    let is_gem = file.ends_with(".rb") && file.contains(") lib/");
    is_old_node
        || is_gem
        || file.contains("/include/c++/")
        || PREFIXES.iter().any(|prefix| file.starts_with(prefix))
        || parts.clone().zip(parts.skip(1)).any(is_library_folder)
}

/// For a method of the JVM or .NET, which may follow its class loader and module: `app//org.junit.Assert.fail`.
pub(super) fn has_library_namespace(method: &str) -> bool {
    let is_listed = |name: &str| NAMESPACES.iter().any(|namespace| name.starts_with(namespace));
    method.split('/').any(is_listed)
}

/// For a symbol of a Rust backtrace.
pub(super) fn is_rust_runtime(symbol: &str) -> bool {
    ["core::", "std::", "alloc::", "__rust", "rust_begin"].iter().any(|start| symbol.starts_with(start))
        || symbol.contains(" as core::")
}
