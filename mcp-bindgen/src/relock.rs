//! Brings a lock up to date with a listing, so that code written against it keeps its meaning.

use std::collections::BTreeSet;

use crate::Error;
use crate::lock::Lock;
use crate::model::{self, Server};
use crate::project::Project;

impl Project {
    /// Binds a fresh listing so that what `earlier` named keeps its name, and pins that in `lock`.
    /// Also returns `earlier`'s bindings, if they differ.
    pub fn relock(
        &self,
        lock: &mut Lock,
        earlier: Option<&Lock>,
    ) -> Result<(Server, Option<Server>), Error> {
        let before = self.inherit(lock, earlier)?;
        let mut server = self.bind(lock)?;
        if server.is_filtered() {
            // What is bound chooses first. The rest is named too, for a filter to let in later.
            lock.pins = std::mem::take(&mut server.names.all);
            let outputs = self.outputs(&lock.server)?;
            let whole = model::bind_unfiltered(lock, &self.options, &outputs).names;
            lock.pins = whole.pins.deferring(whole.displaced);
            let displaced = server.names.displaced;
            server = self.bind(lock)?;
            server.names.displaced = displaced;
        } else {
            lock.pins = server.names.pins.clone();
        }
        Ok((server, before))
    }

    /// What the bindings of `earlier` would become with `listed`; `None` if the same.
    /// An option that names a tool which has gone is for the caller to report as that.
    pub fn successor(&self, mut listed: Lock, earlier: &Lock) -> Result<Option<Server>, Error> {
        if self.inherit(&mut listed, Some(earlier))?.is_none() {
            return Ok(None);
        }
        Ok(Some(model::bind_leniently(&listed, &self.options, &self.outputs(&listed.server)?)))
    }

    /// Gives `lock` all that `earlier` knows, and returns `earlier`'s bindings if they differ.
    fn inherit(&self, lock: &mut Lock, earlier: Option<&Lock>) -> Result<Option<Server>, Error> {
        lock.leave_out_deep_entries();
        let Some(earlier) = earlier else { return Ok(None) };
        lock.complete_from(earlier);
        if lock.settle(&earlier.catalog) {
            return Ok(None);
        }
        self.pin_names(lock, earlier).map(Some)
    }

    /// Pins in `lock` every name that `earlier` gives now, and returns `earlier`'s bindings.
    /// [`Project::relock`] then drops the pins that aren't needed.
    pub fn pin_names(&self, lock: &mut Lock, earlier: &Lock) -> Result<Server, Error> {
        // Options may already name what only the new listing has.
        let outputs = self.outputs(&lock.server)?;
        let before = model::bind_leniently(earlier, &self.options, &outputs);
        lock.pins = before.names.all.clone().deferring(before.names.displaced.clone());
        if before.is_filtered() {
            let named = Lock { pins: lock.pins.clone(), ..earlier.clone() };
            let whole = model::bind_unfiltered(&named, &self.options, &outputs).names;
            lock.pins = whole.all.deferring(whole.displaced);
        }
        Ok(before)
    }
}

impl Server {
    fn is_filtered(&self) -> bool {
        self.tools().count() < self.catalog.tools.len()
    }

    /// Each `new` in which another argument takes a parameter's place.
    pub fn displaced_parameters(&self) -> BTreeSet<String> {
        self.names.displaced.iter().map(ToString::to_string).collect()
    }

    /// Fails if a call of some `new` would still compile, and send a value as another argument.
    pub fn check_parameters(&self) -> Result<(), Error> {
        if self.names.displaced.is_empty() {
            return Ok(());
        }
        Err(Error::new(format!(
            "{}: {}. Existing calls could still compile and send a value as another argument, so \
             the bindings are not updated; review those calls, then run `cargo mcp-bindgen \
             generate --accept-arguments`",
            self.name,
            Vec::from_iter(self.displaced_parameters()).join("; ")
        )))
    }
}
