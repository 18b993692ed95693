//! The kinds of events and items.

names! {
    /// An item: a failed or flaky test.
    TEST = "test";
    /// An item: what a failed test printed.
    TEST_OUTPUT = "test-output";
    /// An item: the records of a service that share a template, a failed test and a request.
    LOG = "log";
    /// An item: one record of a program's output.
    OUTPUT = "output";
    /// An item: what a failed test's request sent.
    REQUEST_BODY = "request-body";
    /// An item: a line that failed tests ran.
    SUSPECT = "suspect";
    /// What failed outside any test.
    PROBLEM = "problem";
    /// What a test did, such as a click.
    ACTION = "action";
    /// One request and its response.
    NETWORK = "network";
    /// A connection to another machine, which its text names.
    CONNECTION = "connection";
    /// One SQL statement, with its parameters and its result.
    SQL = "sql";
    /// What a server wrote. The host makes a log of these events.
    SERVER_OUTPUT = "server-output";
    /// A message on a page's console.
    CONSOLE = "console";
    /// An error that a page did not catch.
    PAGE_ERROR = "page-error";
    /// What the browser refused.
    BROWSER_ISSUE = "browser-issue";
    /// What covers the target of a failed action.
    OBSTRUCTION = "obstruction";
    /// A page's accessibility tree.
    ACCESSIBILITY_TREE = "accessibility-tree";
    /// A page as indented text.
    DOM = "dom";
    /// What happened to a container.
    CONTAINER = "container";
    /// A file of a report, which a test names as its output.
    ATTACHMENT = "attachment";
}
