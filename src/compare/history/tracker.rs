//! Following each function from one snapshot to the next.

use std::rc::{Rc, Weak};

use rustc_hash::{FxHashMap, FxHashSet};

use super::banner::{Banner, Moment, Place};
use super::loops::Loops;
use super::pieces::{Extent, Piece, is_diff, pieces};
use super::reading::{Appearance, Reader, Reading};
use super::record::{History, Snapshot, SnapshotError, Step, StepKind};
use crate::Database;
use crate::compare::align::hunks;
use crate::compare::diff::{Options, is_called};
use crate::compare::digest::hash;
use crate::compare::listing::Listing;
use crate::formats::lexer::{Lexer, Notation, plain};

/// A function as it was last shown.
struct Function {
    appearance: Rc<Appearance>,
    /// Keeps the text in which it was shown from being read again.
    _reading: Rc<Reading>,
    /// The index of the last snapshot of it, or of one of its loops.
    shown: usize,
    loops: Option<Loops>,
}

pub(super) struct Tracker<'a> {
    reader: Reader<'a>,
    options: &'a Options,
    history: History,
    /// By the hash of their text.
    readings: FxHashMap<u64, Weak<Reading>>,
    functions: FxHashMap<String, Function>,
    /// For a name without some of its modules, the whole names that have been seen.
    qualified: FxHashMap<String, FxHashSet<String>>,
    /// Whether each name is the wanted one, which takes demangling to tell.
    wanted: FxHashMap<String, bool>,
    /// The functions that each module had when it was last shown, by the name of the module.
    modules: FxHashMap<Vec<u8>, (usize, Rc<Reading>)>,
    /// The function that was shown last. Old versions of LLVM do not say whose loop they show.
    latest: String,
    /// The place of each function in the history's list.
    listed: FxHashMap<String, usize>,
    pub(super) has_seen_wanted: bool,
    pub(super) has_seen_diff: bool,
}

impl<'a> Tracker<'a> {
    pub(super) fn new(db: &'a mut Database, options: &'a Options) -> Self {
        Self {
            reader: Reader::new(db, options),
            options,
            history: History::default(),
            readings: FxHashMap::default(),
            functions: FxHashMap::default(),
            qualified: FxHashMap::default(),
            wanted: FxHashMap::default(),
            modules: FxHashMap::default(),
            latest: String::new(),
            listed: FxHashMap::default(),
            has_seen_wanted: false,
            has_seen_diff: false,
        }
    }

    /// Names lose that of their module if the dump has no other.
    pub(super) fn finish(mut self) -> History {
        if let [module] = self.modules.keys().collect::<Vec<_>>()[..] {
            let prefix = format!("{}::", plain(module));
            let steps = self.history.snapshots.iter_mut().flat_map(|it| &mut it.steps);
            let listed = self.history.functions.iter_mut().map(|(name, _)| name);
            for name in steps.map(|step| &mut step.function).chain(listed) {
                if module.starts_with(b"@") && name.starts_with(&prefix) {
                    name.drain(..prefix.len());
                }
            }
        }
        self.history
    }

    /// Takes in `text`, which is `banner` and all up to the next.
    pub(super) fn section(&mut self, banner: Banner, place: Place, text: &[u8]) {
        self.has_seen_diff |=
            banner.notation == Some(Notation::Llvm) && is_diff(&text[banner.length..]);
        let Some(moment) = banner.moment else { return };
        self.history.snapshots.push(Snapshot {
            pass: banner.pass,
            subject: banner.subject,
            moment,
            line: place.line + 1,
            banner: place.offset..place.offset + banner.length,
            end: place.offset + text.len(),
            steps: Vec::new(),
            error_count: 0,
            errors: Vec::new(),
            is_cut_short: false,
        });
        let Some(notation) = banner.notation else { return };
        let (mut place, body) = (place.after(&text[..banner.length]), &text[banner.length..]);
        let mut counted = 0;
        for piece in pieces(notation, body) {
            (place, counted) = (place.after(&body[counted..piece.range.start]), piece.range.start);
            let text = &body[piece.range.clone()];
            self.snapshot().is_cut_short |= piece.is_cut_short;
            match piece.extent {
                Extent::Loop if piece.is_cut_short => {}
                Extent::Loop => self.show_loop(text, place),
                _ => self.show(notation, &piece, text, place),
            }
        }
    }

    fn index(&self) -> usize {
        self.history.snapshots.len() - 1
    }

    fn snapshot(&mut self) -> &mut Snapshot {
        let index = self.index();
        &mut self.history.snapshots[index]
    }

    fn is_wanted(&mut self, name: &str) -> bool {
        let Some(wanted) = &self.options.function else { return true };
        *self.wanted.entry(name.to_owned()).or_insert_with(|| is_called(name, wanted))
    }

    fn show(&mut self, notation: Notation, piece: &Piece, text: &[u8], place: Place) {
        let known = self.readings.entry(hash(text)).or_default();
        let reading = known.upgrade().unwrap_or_else(|| {
            Rc::new(self.reader.read((notation, piece.extent), text, place.line))
        });
        *known = Rc::downgrade(&reading);
        self.note_errors(&reading, text, place);
        let is_module = piece.extent == Extent::Module;
        let snapshot = self.snapshot();
        if snapshot.subject.is_empty() {
            snapshot.subject = match &reading.functions[..] {
                _ if is_module => "[module]".to_owned(),
                [only] => only.name.clone(),
                _ => String::new(),
            };
        }
        let whole = reading.functions.len().saturating_sub(piece.is_cut_short.into());
        let is_complete = is_module && !piece.is_cut_short && reading.errors.is_empty();
        let earlier = is_complete.then(|| {
            self.modules.insert(module_name(notation, text), (self.index(), reading.clone()))
        });
        let earlier = earlier.flatten();
        for appearance in &reading.functions[..whole] {
            let was_absent = match &earlier {
                // A function pass declares what it needs, which only the next module shows.
                Some((shown, _)) => appearance.has_body || shown + 1 == self.index(),
                None => !is_module && notation == Notation::Llvm && !self.modules.is_empty(),
            };
            self.show_function(appearance, &reading, was_absent);
        }
        if let Some((_, earlier)) = earlier.filter(|(_, it)| !Rc::ptr_eq(it, &reading)) {
            self.remove_missing(&earlier, &reading);
        }
    }

    fn note_errors(&mut self, reading: &Reading, text: &[u8], place: Place) {
        let snapshot = self.snapshot();
        snapshot.error_count += reading.errors.len();
        let room = Snapshot::MAX_ERRORS - snapshot.errors.len();
        snapshot.errors.extend(reading.errors.iter().take(room).map(|error| SnapshotError {
            code: error.code,
            message: error.message.clone(),
            line: place.after(&text[..text.len().min(error.span.start as usize)]).line + 1,
            range: place.offset + error.span.start as usize..place.offset + error.span.end as usize,
        }));
    }

    /// The name under which a function is followed. A snapshot of one function does not say which
    /// module it is in, so of several with its name it is the one that has most lines in common with it.
    fn key(&self, new: &Appearance) -> String {
        let names = self.qualified.get(&new.name).into_iter().flatten().chain([&new.name]);
        let known: Vec<_> = names.filter_map(|name| self.functions.get_key_value(name)).collect();
        let nearest = match &known[..] {
            [only] => Some(only),
            all => {
                all.iter().min_by_key(|(name, it)| (distance(&it.appearance, new), it.shown, *name))
            }
        };
        nearest.map_or(&new.name, |(name, _)| name).clone()
    }

    fn note_short_names(&mut self, name: &str) {
        for (at, separator) in name.match_indices("::") {
            let short = name[at + separator.len()..].to_owned();
            self.qualified.entry(short).or_default().insert(name.to_owned());
        }
    }

    /// The function that was shown alone before its module told that it is called `name`.
    fn qualify(&mut self, name: &str) -> Option<Function> {
        let (_, short) = name.rsplit_once("::")?;
        self.functions.get(short).filter(|function| function.appearance.whole.is_none())?;
        if let Some(position) = self.listed.remove(short) {
            name.clone_into(&mut self.history.functions[position].0);
            self.listed.insert(name.to_owned(), position);
        }
        self.functions.remove(short)
    }

    fn show_function(&mut self, new: &Rc<Appearance>, reading: &Rc<Reading>, was_absent: bool) {
        let name = if new.whole.is_some() { new.name.clone() } else { self.key(new) };
        let (shown, _reading) = (self.index(), reading.clone());
        self.latest.clone_from(&name);
        let now = Function { appearance: new.clone(), _reading, shown, loops: None };
        let before = self.functions.insert(name.clone(), now).or_else(|| {
            self.note_short_names(&name);
            self.qualify(&name)
        });
        if !self.is_wanted(&name) {
            return;
        }
        self.has_seen_wanted = true;
        if new.has_body && !self.listed.contains_key(&name) {
            self.listed.insert(name.clone(), self.history.functions.len());
            let size = before
                .as_ref()
                .map_or(if was_absent { 0 } else { new.size }, |it| it.appearance.size);
            self.history.functions.push((name.clone(), size));
        }
        match before {
            Some(before) => {
                let step = step(name, &before, new);
                step.into_iter().for_each(|step| self.blame(Some(before.shown), step));
            }
            None if was_absent => {
                let hunks = hunks(&Listing::default(), &new.alone.listing);
                let (kind, sizes) = (StepKind::Added, Some((0, new.size)));
                self.blame(None, Step { function: name, kind, sizes, hunks });
            }
            None => {}
        }
    }

    fn remove_missing(&mut self, earlier: &Reading, now: &Reading) {
        let names: FxHashSet<&str> = now.functions.iter().map(|it| it.name.as_str()).collect();
        for gone in earlier.functions.iter().filter(|it| !names.contains(it.name.as_str())) {
            let removed = self.functions.remove(&gone.name);
            let Some(Function { appearance, shown, .. }) = removed else { continue };
            if self.is_wanted(&gone.name) {
                let hunks = hunks(&appearance.alone.listing, &Listing::default());
                let (kind, sizes) = (StepKind::Removed, Some((appearance.size, 0)));
                self.blame(Some(shown), Step { function: gone.name.clone(), kind, sizes, hunks });
            }
        }
    }

    fn show_loop(&mut self, text: &[u8], place: Place) {
        let index = self.index();
        let named = self.history.snapshots[index].subject.rsplit_once(" in function ");
        let name = named.map_or(&self.latest[..], |(_, name)| name).to_owned();
        let is_wanted = self.is_wanted(&name);
        let Some(function) = self.functions.get_mut(&name).filter(|_| is_wanted) else { return };
        let loops = function.loops.get_or_insert_with(|| Loops::new(&function.appearance));
        let shown = std::mem::replace(&mut function.shown, index);
        if let Some(hunks) = loops.show(text, place.line, self.options.has_lines) {
            let step = Step { function: name, kind: StepKind::Changed, sizes: None, hunks };
            self.blame(Some(shown), step);
        }
    }

    /// Gives `step` to the pass that made it. If this snapshot and the one in which the function was
    /// last `shown` were both taken before a pass, that is the earlier pass.
    fn blame(&mut self, shown: Option<usize>, step: Step) {
        let (index, snapshots) = (self.index(), &mut self.history.snapshots);
        let is_before = |index: &usize| snapshots[*index].moment == Moment::Before;
        let earlier =
            shown.or(index.checked_sub(1)).filter(is_before).filter(|_| is_before(&index));
        snapshots[earlier.unwrap_or(index)].steps.push(step);
    }
}

/// How many lines only one of the two has.
fn distance(old: &Appearance, new: &Appearance) -> usize {
    let [old, new] = [old, new].map(|it| {
        it.text.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii).collect::<FxHashSet<_>>()
    });
    old.symmetric_difference(&new).count()
}

/// What tells an MLIR module from those that are nested in it: its symbol, if it has one.
fn module_name(notation: Notation, text: &[u8]) -> Vec<u8> {
    if notation == Notation::Llvm {
        return Vec::new();
    }
    let words = Lexer::new(notation, text, 0..text.len()).words();
    let symbol = words.skip_while(|&word| word != b"module").nth(1).filter(|it| it[0] == b'@');
    symbol.unwrap_or(b"module").to_vec()
}

fn step(function: String, last: &Function, new: &Rc<Appearance>) -> Option<Step> {
    let old = &last.appearance;
    if Rc::ptr_eq(old, new) {
        return None;
    }
    let sizes = Some((old.size, new.size));
    let (before, after) =
        old.whole.as_ref().zip(new.whole.as_ref()).unwrap_or((&old.alone, &new.alone));
    if before.digest != after.digest {
        let kind = match last.loops.as_ref().filter(|loops| loops.has_changed) {
            Some(loops) if old.header() == new.header() && loops.explains(new) => {
                StepKind::LeftByLoops
            }
            Some(_) => StepKind::ChangedSinceLoops,
            None => StepKind::Changed,
        };
        return Some(Step { function, kind, sizes, hunks: hunks(&before.listing, &after.listing) });
    }
    let (old, new) = (old.attributes(), new.attributes());
    let kind = (old != new).then_some(StepKind::Attributes { old, new })?;
    Some(Step { function, kind, sizes, hunks: Vec::new() })
}
