//! A process that is killed, and at times won't start again.

use std::fs;

use mcp_bindgen_runtime::{Value, json};
use mcp_bindgen_tests::mock::Mock;
use mcp_bindgen_tests::process::{assert_all_end, signal};

#[derive(Default)]
pub struct Killed(Mock);

impl super::Server for Killed {
    fn entry(&self) -> Value {
        // The shell notes the server's id, so that killing it needs no look at the journal.
        let script = r#"[ -e "$1/down" ] && exit 1
                        echo $$ > "$1/new"; mv "$1/new" "$1/pid"; exec "$0" "$1""#;
        let program = self.0.entry(json!({}))["command"].take();
        self.0.entry(json!({ "command": "sh", "args": ["-c", script, program, self.0.folder()] }))
    }

    fn fail(&self, down: bool) {
        let folder = self.0.folder();
        if down {
            fs::write(folder.join("down"), "").unwrap();
        }
        if let Ok(pid) = fs::read_to_string(folder.join("pid")) {
            fs::remove_file(folder.join("pid")).unwrap();
            signal("KILL", pid.trim());
        }
    }

    fn recover(&self) {
        fs::remove_file(self.0.folder().join("down")).unwrap();
    }

    fn finish(self) -> Vec<u64> {
        assert_all_end(&self.0.pids());
        let calls = self.0.got("tools/call").into_iter();
        calls.map(|call| call["params"]["arguments"]["id"].as_u64().unwrap()).collect()
    }
}
