//! The route table.

use super::openapi::{self, Describe, Operation};
use crate::access;
use crate::app::App;
use axum::Router;
use axum::handler::Handler;
use axum::http::Method;
use axum::middleware::from_fn_with_state;
use axum::routing::{MethodFilter, MethodRouter, on};

pub struct Route {
    pub method: Method,
    pub path: &'static str,
    /// The name of the operation in generated clients.
    pub id: &'static str,
    pub summary: &'static str,
    pub tag: &'static str,
    pub is_open: bool,
    /// The statuses of errors that its signature does not show.
    pub failures: &'static [u16],
    pub describe: fn(&mut Operation<'_>),
    handler: MethodRouter<App>,
}

impl Route {
    /// It needs no token.
    pub fn open(&mut self) {
        self.is_open = true;
    }

    pub fn fails(&mut self, statuses: &'static [u16]) {
        self.failures = statuses;
    }
}

#[derive(Default)]
pub struct Table {
    routes: Vec<Route>,
    tag: &'static str,
}

/// A handler whose arguments and answer describe themselves.
pub trait Described<Arguments> {
    fn describe(operation: &mut Operation<'_>);
}

macro_rules! described {
    ($($argument:ident),*) => {
        impl<F, Answer, $($argument: Describe),*> Described<($($argument,)*)> for F
        where
            F: Fn($($argument),*) -> Answer,
            Answer: Future<Output: Describe>,
        {
            fn describe(operation: &mut Operation<'_>) {
                $($argument::describe(operation);)*
                Answer::Output::describe(operation);
            }
        }
    };
}

described!();
described!(A);
described!(A, B);
described!(A, B, C);
described!(A, B, C, D);
described!(A, B, C, D, E);

macro_rules! methods {
    ($($name:ident $method:ident),*) => {$(
        pub fn $name<H, T: 'static, A>(
            &mut self,
            path: &'static str,
            id: &'static str,
            summary: &'static str,
            handler: H,
        ) -> &mut Route
        where
            H: Handler<T, App> + Described<A>,
        {
            let (method, handler) = (Method::$method, on(MethodFilter::$method, handler));
            let (tag, describe) = (self.tag, H::describe);
            self.routes.push_mut(Route { method, path, id, summary, tag, is_open: false, failures: &[], describe, handler })
        }
    )*};
}

impl Table {
    methods!(get GET, post POST, put PUT, delete DELETE);

    /// Adds routes under a heading of the document.
    pub fn group(&mut self, tag: &'static str, add: fn(&mut Table)) {
        self.tag = tag;
        add(self);
    }

    pub fn document(&self) -> serde_json::Value {
        openapi::document(&self.routes)
    }

    pub fn router(self, app: &App) -> Router<App> {
        let guard = from_fn_with_state(app.clone(), access::guard);
        self.routes.into_iter().fold(Router::new(), |router, Route { path, handler, is_open, .. }| {
            router.route(path, if is_open { handler } else { handler.route_layer(guard.clone()) })
        })
    }
}
