//! Brings a lock up to date with a listing, so that code written against it keeps its meaning.

use std::collections::BTreeSet;

use crate::Error;
use crate::lock::{Learned, Lock};
use crate::model::{self, Server};
use crate::project::Project;

/// What to do where another argument would take a parameter's place in `new`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Displacement {
    /// Fail.
    Refuse,
    /// Go on: the user has reviewed the calls.
    Accept,
}

impl Project {
    /// [`Project::relock`], against the server's lock on disk if it has one. Writes nothing.
    pub fn relock_saved(
        &self,
        listed: &mut Lock,
        displacement: Displacement,
    ) -> Result<(Server, Option<Server>), Error> {
        let (server, before) = self.relock(listed, self.lock(&listed.server)?.as_ref())?;
        if displacement == Displacement::Refuse {
            server.check_parameters()?;
        }
        Ok((server, before))
    }

    /// Writes a server's learned schemas, and pins names in its lock so that a new field or type
    /// doesn't take the name of one that callers use. Says if the schemas changed.
    pub fn save_learned(&self, server: &str, learned: Learned) -> Result<bool, Error> {
        let file = self.learned_file(server, learned)?;
        let Some(earlier) = self.lock(server)? else { return file.write() };
        let mut lock = earlier.clone();
        self.pin_names(&mut lock, &earlier)?;
        file.write()?;
        if self.relock(&mut lock, None).is_ok() && lock != earlier {
            self.lock_file(&lock)?.write()?;
        }
        Ok(true)
    }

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
    pub fn preview_relock(
        &self,
        mut listed: Lock,
        earlier: &Lock,
    ) -> Result<Option<Server>, Error> {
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
        if lock.undo_reordering(&earlier.catalog) {
            return Ok(None);
        }
        self.pin_names(lock, earlier).map(Some)
    }

    /// Pins in `lock` every name that `earlier` gives now, and returns `earlier`'s bindings.
    /// [`Project::relock`] then drops the pins that aren't needed.
    fn pin_names(&self, lock: &mut Lock, earlier: &Lock) -> Result<Server, Error> {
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
