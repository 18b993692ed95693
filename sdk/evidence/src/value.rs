//! The values of the keys that take one of a few.

/// How a test ended.
pub mod outcome {
    names! {
        PASSED = "passed";
        FAILED = "failed";
        SKIPPED = "skipped";
        /// Failed and then passed.
        FLAKY = "flaky";
        TIMED_OUT = "timed-out";
        INTERRUPTED = "interrupted";
        ERRORED = "errored";
    }
}

/// Where a test failed, if outside its body.
pub mod phase {
    names! {
        SETUP = "setup";
        TEARDOWN = "teardown";
    }
}

/// How a test compares with its earlier runs.
pub mod history {
    names! {
        NEWLY_FAILING = "newly failing";
        NEWLY_FIXED = "newly fixed";
        FLAKY = "flaky";
    }
}

/// The `type` of a problem.
pub mod problem {
    names! {
        LOAD_ERROR = "load-error";
        COLLECTION_ERROR = "collection-error";
        GLOBAL_ERROR = "global-error";
        NO_TESTS = "no-tests";
        CRASH = "crash";
        /// A report could not be read whole.
        INCOMPLETE_REPORT = "incomplete-report";
    }
}

/// The `type` of a browser issue.
pub mod browser_issue {
    names! {
        COOKIE = "cookie";
        CSP = "csp";
        MIXED_CONTENT = "mixed-content";
        DIALOG = "dialog";
        CRASH = "crash";
    }
}

/// The `type` of a container event.
pub mod container {
    names! {
        EXITED = "exited";
        OUT_OF_MEMORY = "out-of-memory";
        RESTARTED = "restarted";
        NOT_RUNNING = "not-running";
    }
}

/// What a request asked for.
pub mod resource {
    names! {
        DOCUMENT = "document";
        FETCH = "fetch";
        SCRIPT = "script";
        STYLESHEET = "stylesheet";
        IMAGE = "image";
        FONT = "font";
        WEBSOCKET = "websocket";
        OTHER = "other";
        /// From a client that is no browser.
        API = "api";
    }
}

/// Where a log comes from.
pub mod stream {
    names! {
        STDOUT = "stdout";
        STDERR = "stderr";
        CONTAINER = "container";
        FILE = "file";
        /// The output of a server that the command started.
        SERVER = "server";
    }
}

/// What a whole log says of how it ended.
pub mod log_outcome {
    names! {
        PASSED = "passed";
        FAILED = "failed";
        /// By a runner's count.
        FAILED_TESTS = "failed-tests";
        /// It has errors that passing tests may have provoked.
        ERRORS = "errors";
        QUIET = "quiet";
    }
}

/// Why a log's outcome is uncertain.
pub mod doubt {
    names! {
        /// It does not say how it ended.
        OPEN = "open";
        /// A job or build stops before its end.
        CUT_OFF = "cut-off";
        /// It is harmless data and no log.
        DATA = "data";
        /// It was not understood.
        UNREAD = "unread";
    }
}

/// How a log record was tied to its request.
pub mod tie {
    names! {
        ID = "id";
        PATH = "path";
        TIME = "time";
    }
}

/// When a filter runs, if not with the others.
pub mod stage {
    names! {
        /// Before them, on each log by itself, to choose which of its records are held in memory.
        TRIM = "trim";
        /// Apart from them, on the lines that failed tests ran in a trial, to rank those.
        SUSPECTS = "suspects";
    }
}
