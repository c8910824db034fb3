//! Drives headless Chromium for the map's tests, through the DevTools protocol on a pipe.
//!
//! Chromium is found as `$CHROMIUM` or on `PATH`. It starts once, and the tests take turns at one tab.

use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

/// How long to wait for the browser. Only a failing test waits this long.
const TIMEOUT: Duration = Duration::from_secs(30);

/// A script that runs before each page's own. It catches the page's errors, and defines shorthands for the
/// tests.
const PRELUDE: &str = r#"
const problems = [];
addEventListener("error", (event) => problems.push(event.message ?? "a resource failed"), true);
addEventListener("unhandledrejection", (event) => problems.push(String(event.reason)));
addEventListener("securitypolicyviolation", (event) => problems.push(`blocked ${event.blockedURI}`));
const one = (selector) => document.querySelector(selector);
const all = (selector) => [...document.querySelectorAll(selector)];
const texts = (selector) =>
  all(selector).filter((found) => found.checkVisibility()).map((found) => found.innerText.replace(/\s+/g, " ").trim());
const inked = (id) => {
  const canvas = one(id);
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  return new Uint32Array(data.buffer).reduce((count, pixel) => count + (pixel !== 0), 0);
};
"#;

/// The device that the browser emulates.
#[derive(Clone, Copy)]
pub struct Screen {
    width: u32,
    height: u32,
    has_touch: bool,
}

pub const DESKTOP: Screen = Screen { width: 1200, height: 800, has_touch: false };
pub const NARROW_PHONE: Screen = Screen { width: 320, height: 568, has_touch: true };
pub const PHONE: Screen = Screen { width: 390, height: 844, has_touch: true };

static BROWSER: LazyLock<Mutex<Browser>> = LazyLock::new(|| Mutex::new(Browser::start()));

struct Browser {
    process: Child,
    messages: Receiver<Value>,
    /// The temporary folder that holds the browser's profile and the pages.
    folder: PathBuf,
    /// The protocol's name for the connection to the tab.
    tab: Option<Value>,
    last_id: u64,
}

impl Browser {
    fn start() -> Self {
        // Chromium reads descriptor 3 and writes 4. It exits when the tests' end closes the pipe, and
        // the shell then removes the folder, since a static is never dropped.
        const SHELL: &str = r#""$@" 3<&0 4>&1 </dev/null >"$0/log" 2>&1 || tail "$0/log" >&2; rm -rf "$0""#;
        let folder = tempfile::tempdir().unwrap().keep();
        let mut process = Command::new("sh")
            .args(["-c", SHELL])
            .arg(&folder)
            .arg(std::env::var_os("CHROMIUM").unwrap_or("chromium".into()))
            .args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"])
            .args([
                "--disable-background-networking",
                "--disable-component-update",
                "--remote-debugging-pipe",
            ])
            // Going back must load the page afresh, as it does for a file, and each page must reuse the last
            // one's frame.
            .arg("--disable-features=BackForwardCache,RenderDocument")
            .args(rustix::process::geteuid().is_root().then_some("--no-sandbox"))
            .arg(format!("--user-data-dir={}", folder.join("profile").display()))
            .arg("--no-startup-window")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let output = BufReader::new(process.stdout.take().unwrap());
        let (sender, messages) = mpsc::channel();
        thread::spawn(move || {
            let mut texts = output.split(0).map_while(Result::ok);
            texts.try_for_each(|text| sender.send(serde_json::from_slice(&text).unwrap()))
        });

        let mut browser = Self { process, messages, folder, tab: None, last_id: 0 };
        let target = browser.call("Target.createTarget", json!({ "url": "about:blank" }));
        let attached =
            browser.call("Target.attachToTarget", json!({ "targetId": target["targetId"], "flatten": true }));
        browser.tab = Some(attached["sessionId"].clone());
        browser.call("Page.enable", json!({}));
        browser.call("Page.addScriptToEvaluateOnNewDocument", json!({ "source": PRELUDE }));
        browser.call("Emulation.setFocusEmulationEnabled", json!({ "enabled": true }));
        browser
    }

    /// Sends a command and gives the whole reply, which may be an error.
    fn send(&mut self, method: &str, params: Value) -> Value {
        const ADVICE: &str = "the map's tests need a working `chromium` on PATH, or its path in $CHROMIUM";
        self.last_id += 1;
        let mut command = json!({ "id": self.last_id, "method": method, "params": params });
        if let Some(tab) = &self.tab {
            command["sessionId"] = tab.clone();
        }
        self.process.stdin.as_ref().unwrap().write_all(format!("{command}\0").as_bytes()).expect(ADVICE);
        loop {
            let message = self.messages.recv_timeout(TIMEOUT).expect(ADVICE);
            if message["id"] == self.last_id {
                return message;
            }
        }
    }

    fn call(&mut self, method: &str, params: Value) -> Value {
        let mut reply = self.send(method, params);
        assert!(reply["error"].is_null(), "{method}: {reply}");
        reply["result"].take()
    }
}

/// An open map. Dropping it fails the test if the page has had a script error or made a request.
pub struct Page {
    browser: MutexGuard<'static, Browser>,
    screen: Screen,
}

impl Page {
    pub fn open(html: &str, screen: Screen, fragment: &str) -> Self {
        let mut browser = BROWSER.lock().unwrap_or_else(PoisonError::into_inner);
        let file = browser.folder.join(format!("{}.html", browser.last_id));
        std::fs::write(&file, html).unwrap();
        let metrics = json!({ "width": screen.width, "height": screen.height, "deviceScaleFactor": 1, "mobile": false });
        browser.call("Emulation.setDeviceMetricsOverride", metrics);
        browser.call("Emulation.setTouchEmulationEnabled", json!({ "enabled": screen.has_touch }));
        let mut page = Self { browser, screen };
        page.load("Page.navigate", json!({ "url": format!("file://{}{fragment}", file.display()) }));
        page
    }

    pub fn reload(&mut self) {
        self.load("Page.reload", json!({}));
    }

    pub fn leave_and_come_back(&mut self) {
        self.load("Page.navigate", json!({ "url": "about:blank" }));
        self.load("Runtime.evaluate", json!({ "expression": "history.back()" }));
    }

    /// Sends a command that leads to another document, and waits until that one has loaded.
    fn load(&mut self, method: &str, params: Value) {
        self.eval("window.isOld = true");
        self.browser.send(method, params);
        self.expect("!window.isOld && document.readyState", json!("complete"));
        // Input that arrives before the first frame can be dropped.
        self.eval("new Promise(requestAnimationFrame)");
    }

    fn try_eval(&mut self, expression: &str) -> Result<Value, Value> {
        let params = json!({ "expression": expression, "returnByValue": true, "awaitPromise": true });
        let mut reply = self.browser.send("Runtime.evaluate", params);
        if reply["error"].is_null() && reply["result"]["exceptionDetails"].is_null() {
            Ok(reply["result"]["result"]["value"].take())
        } else {
            Err(reply)
        }
    }

    #[track_caller]
    pub fn eval(&mut self, expression: &str) -> Value {
        self.try_eval(expression).unwrap()
    }

    /// Waits until the expression has this value.
    #[track_caller]
    pub fn expect(&mut self, expression: &str, wanted: Value) {
        let (started, wanted) = (Instant::now(), Ok(wanted));
        loop {
            let found = self.try_eval(expression);
            if found == wanted {
                return;
            }
            assert!(started.elapsed() < TIMEOUT, "{expression}\n   is {found:?}\n  not {wanted:?}");
            thread::sleep(Duration::from_millis(10));
        }
    }

    /// Clicks or taps the middle of the element that the expression gives.
    #[track_caller]
    pub fn click(&mut self, element: &str) {
        self.expect(&format!("({element}).checkVisibility()"), json!(true));
        let middle = format!(
            "[({element}).getBoundingClientRect()].flatMap((box) => [box.x + box.width / 2, box.y + box.height / 2])"
        );
        let middle = serde_json::from_value(self.eval(&middle)).unwrap();
        self.click_at(middle);
    }

    pub fn click_at(&mut self, pixel: [f64; 2]) {
        if self.screen.has_touch {
            self.touch("touchStart", &[pixel]);
            self.touch("touchEnd", &[]);
        } else {
            self.mouse("mousePressed", pixel);
            self.mouse("mouseReleased", pixel);
        }
    }

    pub fn drag(&mut self, from: [f64; 2], to: [f64; 2]) {
        self.mouse("mousePressed", from);
        self.mouse("mouseMoved", to);
        self.mouse("mouseReleased", to);
    }

    pub fn double_click_at(&mut self, [x, y]: [f64; 2]) {
        for (kind, count) in
            [("mousePressed", 1), ("mouseReleased", 1), ("mousePressed", 2), ("mouseReleased", 2)]
        {
            let event = json!({ "type": kind, "x": x, "y": y, "button": "left", "clickCount": count });
            self.browser.call("Input.dispatchMouseEvent", event);
        }
    }

    fn mouse(&mut self, kind: &str, [x, y]: [f64; 2]) {
        let event = json!({ "type": kind, "x": x, "y": y, "button": "left", "clickCount": 1 });
        self.browser.call("Input.dispatchMouseEvent", event);
    }

    pub fn wheel(&mut self, [x, y]: [f64; 2], down: f64) {
        let event = json!({ "type": "mouseWheel", "x": x, "y": y, "deltaX": 0, "deltaY": down });
        self.browser.call("Input.dispatchMouseEvent", event);
    }

    pub fn touch(&mut self, kind: &str, fingers: &[[f64; 2]]) {
        let fingers: Vec<_> =
            fingers.iter().zip(0..).map(|([x, y], id)| json!({ "x": x, "y": y, "id": id })).collect();
        self.browser.call("Input.dispatchTouchEvent", json!({ "type": kind, "touchPoints": fingers }));
    }

    /// Presses a key, which is a character or a name such as `Enter`.
    pub fn press(&mut self, key: &str) {
        let text = if key.chars().count() == 1 { key } else { "" };
        let code = if key == "Tab" { 9 } else { 0 };
        for kind in ["keyDown", "keyUp"] {
            let event = json!({ "type": kind, "key": key, "text": text, "windowsVirtualKeyCode": code });
            self.browser.call("Input.dispatchKeyEvent", event);
        }
    }

    pub fn type_text(&mut self, text: &str) {
        for character in text.chars() {
            self.press(&character.to_string());
        }
    }

    pub fn allow_clipboard(&mut self) {
        let permissions = ["clipboardReadWrite", "clipboardSanitizedWrite"];
        self.browser.call("Browser.grantPermissions", json!({ "permissions": permissions }));
    }
}

impl Drop for Page {
    fn drop(&mut self) {
        if !thread::panicking() {
            let requests = "performance.getEntriesByType('resource').map((entry) => entry.name)";
            assert_eq!(self.eval(&format!("[...problems, ...{requests}, ...tiles.keys()]")), json!([]));
        }
    }
}
