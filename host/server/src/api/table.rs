//! The route table.

use super::openapi::{self, Describe, Operation};
use crate::access::{self, Need};
use crate::app::App;
use axum::Router;
use axum::handler::Handler;
use axum::http::Method;
use axum::middleware::from_fn_with_state;
use axum::routing::{MethodFilter, MethodRouter, on};
use glassbox_model::Role;

pub struct Route {
    pub method: Method,
    pub path: &'static str,
    /// The name of the operation in generated clients.
    pub id: &'static str,
    pub summary: &'static str,
    pub tag: &'static str,
    /// None if it needs no token.
    pub need: Option<Need>,
    /// The statuses of errors that its signature does not show.
    pub failures: &'static [u16],
    pub describe: fn(&mut Operation<'_>),
    handler: MethodRouter<App>,
}

impl Route {
    /// It needs no token.
    pub fn open(&mut self) {
        self.need = None;
    }

    /// Its handler keeps to the caller's repositories.
    pub fn needs(&mut self, role: Role) -> &mut Route {
        self.need = Some(Need { role, all_repos: false });
        self
    }

    pub fn needs_for_all_repos(&mut self, role: Role) -> &mut Route {
        self.need = Some(Need { role, all_repos: true });
        self
    }

    pub fn fails(&mut self, statuses: &'static [u16]) -> &mut Route {
        self.failures = statuses;
        self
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
            let need = Some(Need { role: Role::Administer, all_repos: true });
            self.routes.push_mut(Route { method, path, id, summary, tag, need, failures: &[], describe, handler })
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
        self.routes.into_iter().fold(Router::new(), |router, Route { path, handler, need, .. }| match need {
            Some(need) => {
                router.route(path, handler.route_layer(from_fn_with_state((app.clone(), need), access::guard)))
            }
            None => router.route(path, handler),
        })
    }
}
