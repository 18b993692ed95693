//! What a field means, by its key in any spelling and by what it lies in.

use crate::correlation::Key;
use crate::normalize;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Other,
    /// Says nothing of what went wrong: a pid, a thread, a format's version.
    Noise,
    /// What wrote an OpenTelemetry record, which is noise; in other records, ordinary data.
    Origin,
    /// An object whose fields count as the record's own.
    Envelope,
    /// An object that describes a request or its answer.
    Http,
    Level,
    /// A number on OpenTelemetry's scale.
    Severity,
    Time,
    Message,
    /// A line as its program wrote it, wrapped by Docker or journald.
    Wrapped,
    Logger,
    Correlation(Key),
    /// An error as an object, or as text.
    Error,
    ErrorType,
    ErrorMessage,
    ErrorCode,
    Stack,
    Method,
    Path,
    Status,
    /// A word that tells one cause from another, such as `reason`.
    Outcome,
}

impl Role {
    /// `parent` is `Envelope` at the top.
    pub fn of(raw_key: &[u8], parent: Role, is_container: bool) -> Role {
        let mut buffer = [0; 32];
        let key = normalize(raw_key, &mut buffer);
        if let Some(key) = Key::of(key).filter(|_| !is_container) {
            return Role::Correlation(key);
        }
        match parent {
            // The items of an array, and the parts of a value such as `{"$date": …}`.
            _ if key.is_empty() => parent,
            Role::Noise | Role::Time | Role::Level => parent,
            Role::Envelope if is_container => container(key),
            Role::Envelope if raw_key == b"MESSAGE" => Role::Wrapped,
            Role::Envelope => special(raw_key).unwrap_or_else(|| top_level(key)),
            Role::Error => in_error(key, is_container),
            Role::Http if is_container => {
                Some(container(key)).filter(|&role| role == Role::Http).unwrap_or(Role::Other)
            }
            Role::Http if key == b"id" => Role::Correlation(Key::Request),
            Role::Http if matches!(key, b"remoteaddress" | b"remoteport" | b"remoteip") => Role::Noise,
            Role::Http => http(key).unwrap_or(Role::Other),
            _ => Role::Other,
        }
    }
}

/// The short keys of Serilog and MongoDB, and the fields that journald adds.
fn special(raw_key: &[u8]) -> Option<Role> {
    Some(match raw_key {
        b"@t" | b"t" | b"T" | b"__REALTIME_TIMESTAMP" => Role::Time,
        b"@l" | b"s" | b"L" | b"PRIORITY" | b"at" => Role::Level,
        b"@m" | b"@mt" | b"M" => Role::Message,
        b"@x" => Role::Stack,
        b"@tr" => Role::Correlation(Key::Trace),
        b"SYSLOG_IDENTIFIER" => Role::Logger,
        b"@i" | b"@r" | b"@sp" | b"@version" | b"SYSLOG_FACILITY" | b"SYSLOG_PID" | b"SYSLOG_TIMESTAMP" => Role::Noise,
        [b'_', b'_' | b'A'..=b'Z', ..] => Role::Noise,
        _ => return None,
    })
}

fn top_level(key: &[u8]) -> Role {
    match key {
        b"level" | b"lvl" | b"severity" | b"severitytext" | b"levelname" | b"loglevel" => Role::Level,
        b"severitynumber" => Role::Severity,
        b"time" | b"ts" | b"timestamp" | b"datetime" | b"asctime" | b"timeunixnano" | b"timemillis" | b"timelocal"
        | b"timeiso8601" => Role::Time,
        b"msg" | b"message" | b"event" | b"body" | b"text" | b"renderedmessage" | b"messagetemplate"
        | b"shortmessage" | b"textpayload" => Role::Message,
        b"log" => Role::Wrapped,
        b"logger" | b"loggername" | b"loglogger" | b"name" | b"service" | b"servicename" | b"sourcecontext"
        | b"component" | b"channel" => Role::Logger,
        b"err" | b"error" | b"exception" | b"exc" => Role::Error,
        b"errortype" | b"errtype" | b"exceptiontype" | b"errorkind" | b"errorclass" | b"errorname" => Role::ErrorType,
        b"errormessage" | b"errmessage" | b"exceptionmessage" | b"errmsg" | b"errormsg" => Role::ErrorMessage,
        b"errorcode" | b"errcode" | b"errno" | b"sqlstate" => Role::ErrorCode,
        b"stack"
        | b"stacktrace"
        | b"errorstack"
        | b"errstack"
        | b"errorstacktrace"
        | b"exceptionstacktrace"
        | b"excinfo"
        | b"traceback"
        | b"backtrace" => Role::Stack,
        b"reason" | b"outcome" | b"result" | b"success" | b"ok" | b"state" | b"code" | b"exitcode" | b"cause"
        | b"grpccode" => Role::Outcome,
        b"pid"
        | b"hostname"
        | b"v"
        | b"tid"
        | b"thread"
        | b"threadname"
        | b"threadid"
        | b"processid"
        | b"processname"
        | b"processpid"
        | b"processthreadname"
        | b"levelno"
        | b"levelvalue"
        | b"spanid"
        | b"parentspanid"
        | b"traceflags"
        | b"ecsversion"
        | b"serviceversion"
        | b"appversion"
        | b"observedtimeunixnano"
        | b"observedtimestamp"
        | b"droppedattributescount"
        | b"schemaurl"
        | b"machinename" => Role::Noise,
        _ => http(key).unwrap_or(Role::Other),
    }
}

fn container(key: &[u8]) -> Role {
    match key {
        b"fields" | b"attributes" | b"properties" | b"context" | b"extra" | b"attr" | b"log" | b"record" | b"state"
        | b"jsonpayload" | b"resourcelogs" | b"scopelogs" | b"logrecords" | b"mdc" | b"meta" | b"metadata" => {
            Role::Envelope
        }
        b"req" | b"res" | b"request" | b"response" | b"http" | b"httprequest" | b"url" => Role::Http,
        b"err" | b"error" | b"exception" | b"thrown" => Role::Error,
        b"t" | b"time" | b"timestamp" => Role::Time,
        b"level" => Role::Level,
        b"resource" | b"scope" => Role::Origin,
        b"instrumentationscope" | b"process" | b"thread" | b"ecs" => Role::Noise,
        b"stack" | b"stacktrace" | b"backtrace" => Role::Stack,
        _ => Role::Other,
    }
}

fn in_error(key: &[u8], is_container: bool) -> Role {
    match key {
        b"stack" | b"stacktrace" | b"traceback" | b"backtrace" | b"trace" => Role::Stack,
        _ if is_container => Role::Other,
        b"type" | b"name" | b"kind" | b"class" | b"exctype" => Role::ErrorType,
        b"message" | b"msg" | b"value" | b"excvalue" => Role::ErrorMessage,
        b"code" => Role::ErrorCode,
        _ => Role::Other,
    }
}

fn http(key: &[u8]) -> Option<Role> {
    let key = key.strip_prefix(b"http").unwrap_or(key);
    let prefixes: [&[u8]; 4] = [b"request", b"response", b"req", b"res"];
    Some(match prefixes.iter().find_map(|prefix| key.strip_prefix(*prefix)).unwrap_or(key) {
        b"method" => Role::Method,
        b"url" | b"uri" | b"path" | b"urlpath" | b"route" | b"originalurl" => Role::Path,
        b"" if key == b"request" => Role::Path,
        b"status" | b"statuscode" => Role::Status,
        _ => return None,
    })
}
