//! Remembers the few values that were asked for last.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, PoisonError};

type Slot<V> = Arc<Mutex<Option<Arc<V>>>>;

pub struct Recent<K, V> {
    most: usize,
    /// The latest first.
    slots: Mutex<VecDeque<(K, Slot<V>)>>,
}

impl<K: PartialEq, V> Recent<K, V> {
    pub fn new(most: usize) -> Recent<K, V> {
        Recent { most, slots: Mutex::default() }
    }

    /// Callers of one key wait for the first; other keys do not. A failure is not remembered.
    pub fn get_or_make<E>(&self, key: K, make: impl FnOnce() -> Result<V, E>) -> Result<Arc<V>, E> {
        let slot = self.slot(key);
        let mut value = slot.lock().unwrap_or_else(PoisonError::into_inner);
        match &*value {
            Some(made) => Ok(made.clone()),
            None => Ok(value.insert(Arc::new(make()?)).clone()),
        }
    }

    fn slot(&self, key: K) -> Slot<V> {
        let mut slots = self.slots.lock().unwrap_or_else(PoisonError::into_inner);
        let known = slots.iter().position(|(other, _)| *other == key).and_then(|at| slots.remove(at));
        let slot = known.map(|(_, slot)| slot).unwrap_or_default();
        slots.push_front((key, slot.clone()));
        slots.truncate(self.most);
        slot
    }
}
