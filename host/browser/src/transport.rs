//! The two ways in which DevTools messages travel: a WebSocket to the browser's port, or a hook's relay of its pipe.
//!
//! chromiumoxide's own connection takes only a URL, and neither a relay nor a sandbox's port has one.

use crate::machine::Machine;
use async_tungstenite::tungstenite::Message;
use async_tungstenite::tungstenite::protocol::WebSocketConfig;
use futures::future::ready;
use futures::stream::BoxStream;
use futures::{Sink, SinkExt, StreamExt, TryStreamExt};
use std::pin::Pin;
use std::time::Duration;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio_util::bytes::Bytes;
use tokio_util::codec::{AnyDelimiterCodec, Framed};
use url::Url;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// A longer message ends the connection.
const MAX_MESSAGE_BYTES: usize = 256 << 20;

/// Carries whole messages. After an error, the connection is over.
pub struct Transport {
    pub outgoing: Pin<Box<dyn Sink<String, Error = ()> + Send>>,
    pub incoming: BoxStream<'static, Result<Bytes, ()>>,
}

impl Transport {
    pub async fn web_socket(machine: &Machine, url: &Url) -> Option<Transport> {
        let limit = Some(MAX_MESSAGE_BYTES);
        let config = WebSocketConfig::default().max_message_size(limit).max_frame_size(limit);
        let connecting = async {
            let stream = machine.connect(url).await?;
            async_tungstenite::tokio::client_async_with_config(url.as_str(), stream, Some(config)).await.ok()
        };
        let (socket, _) = tokio::time::timeout(CONNECT_TIMEOUT, connecting).await.ok()??;
        let (outgoing, incoming) = StreamExt::split(socket);
        Some(Transport {
            outgoing: Box::pin(outgoing.sink_map_err(drop).with(|text: String| ready(Ok(Message::text(text))))),
            incoming: incoming.map_ok(Message::into_data).map_err(drop).boxed(),
        })
    }

    /// Each message ends in a NUL, as on the browser's pipe.
    pub fn pipe(stream: impl AsyncRead + AsyncWrite + Send + 'static) -> Transport {
        let codec = AnyDelimiterCodec::new_with_max_length(vec![0], vec![0], MAX_MESSAGE_BYTES);
        let (outgoing, incoming) = Framed::new(stream, codec).split::<String>();
        Transport { outgoing: Box::pin(outgoing.sink_map_err(drop)), incoming: incoming.map_err(drop).boxed() }
    }
}
