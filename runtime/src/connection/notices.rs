//! Passes a server's notifications to whoever is watching.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use serde_json::Value;

use crate::reply;

/// Gets each notification's method and parameters.
type Watcher = dyn Fn(&str, &Value) + Send + Sync;

/// A watcher gets notifications for as long as this is kept.
pub type Watch = Arc<Watcher>;

pub struct Notices {
    tools_revision: AtomicU64,
    watchers: Mutex<Vec<Weak<Watcher>>>,
}

impl Notices {
    pub fn new() -> Arc<Self> {
        Arc::new(Self { tools_revision: new_revision().into(), watchers: Mutex::default() })
    }

    /// A listing holds for as long as this stays the same. No two connections share one.
    pub fn tools_revision(&self) -> u64 {
        self.tools_revision.load(Ordering::Relaxed)
    }

    pub fn watch(&self, watcher: impl Fn(&str, &Value) + Send + Sync + 'static) -> Watch {
        let watch: Watch = Arc::new(watcher);
        let mut watchers = self.watchers.lock();
        watchers.retain(|watcher| watcher.strong_count() > 0);
        watchers.push(Arc::downgrade(&watch));
        watch
    }

    pub fn announce(&self, method: &str, message: &str) {
        if method == "notifications/tools/list_changed" {
            self.tools_revision.store(new_revision(), Ordering::Relaxed);
        }
        let watchers = Vec::from_iter(self.watchers.lock().iter().filter_map(Weak::upgrade));
        if !watchers.is_empty() {
            let message = reply::value_or_text(message);
            watchers.iter().for_each(|watcher| watcher(method, &message["params"]));
        }
    }
}

fn new_revision() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}
