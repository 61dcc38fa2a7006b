//! The files on a web server, through JavaScript's `fetch`.

use std::io;
use std::sync::Arc;

use js_sys::{ArrayBuffer, JSON, Uint8Array};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use wasm_bindgen::prelude::{JsValue, wasm_bindgen};

use super::fetch::AsyncSource;

/// What a URL's path cannot hold as it is. A `#` or a `?` in a file's name would end it.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

/// The files below a URL, for `Request::load_async` in a browser, a
/// worker or node.
#[derive(Clone, Debug)]
pub struct Web {
    root: String,
}

impl Web {
    /// `root` is the asset root, such as `assets`. In a browser it may be relative to the page.
    pub fn new(root: &str) -> Self {
        let slash = if root.is_empty() || root.ends_with('/') { "" } else { "/" };
        Self { root: format!("{root}{slash}") }
    }

    async fn request(&self, method: &str, path: &str) -> io::Result<Response> {
        let url = format!("{}{}", self.root, utf8_percent_encode(path, ESCAPED));
        // The browser then asks whether its copy is current, so that a reload sees an edit.
        let options = JSON::parse(&format!(r#"{{"method": "{method}", "cache": "no-cache"}}"#));
        let response = fetch(&url, &options.map_err(failed)?).await.map_err(failed)?;
        match response.status() {
            200..300 => Ok(response),
            404 | 410 => Err(io::ErrorKind::NotFound.into()),
            status => Err(io::Error::other(format!("the server answered {status} for {url}"))),
        }
    }
}

impl AsyncSource for Web {
    async fn read(&mut self, path: &str) -> io::Result<Arc<[u8]>> {
        let buffer = self.request("GET", path).await?.array_buffer().await.map_err(failed)?;
        Ok(Uint8Array::new(&buffer).to_vec().into())
    }

    async fn exists(&mut self, path: &str) -> io::Result<()> {
        self.request("HEAD", path).await.map(drop)
    }
}

fn failed(error: JsValue) -> io::Error {
    io::Error::other(String::from(js_sys::Error::from(error).message()))
}

// These few declarations spare a program the whole of web-sys.
#[wasm_bindgen]
extern "C" {
    type Response;

    #[wasm_bindgen(catch)]
    async fn fetch(url: &str, options: &JsValue) -> Result<Response, JsValue>;

    #[wasm_bindgen(method, getter)]
    fn status(this: &Response) -> u16;

    #[wasm_bindgen(method, catch, js_name = arrayBuffer)]
    async fn array_buffer(this: &Response) -> Result<ArrayBuffer, JsValue>;
}
