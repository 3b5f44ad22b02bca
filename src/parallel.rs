//! Spreads jobs over threads, and lets the caller interrupt them.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::{Mutex, OnceLock};

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::{Error, Result};

/// About a tenth of a millisecond of searching: worth a thread's while, and soon over.
pub(crate) const VALUES_PER_JOB: usize = 1 << 22;

/// How a long computation may use the machine.
#[derive(Clone, Copy)]
pub struct Runner<'a> {
    /// `None` takes `OMP_NUM_THREADS`, or else every available core.
    pub threads: Option<usize>,
    /// Asked between jobs, on the calling thread only, whether to give up.
    pub interrupted: &'a dyn Fn() -> bool,
}

impl Runner<'_> {
    pub fn new(threads: Option<usize>) -> Self {
        Self { threads, interrupted: &|| false }
    }

    /// Alone, if reading so many values takes less time than waking a thread.
    pub fn for_values(self, values: usize) -> Self {
        const WORTH_A_THREAD: usize = 1 << 18;
        if values < WORTH_A_THREAD { Self { threads: Some(1), ..self } } else { self }
    }

    /// Runs `work` on every job, giving each thread its own scratch memory.
    ///
    /// Jobs start in order and the calling thread takes part. Of several errors the earliest
    /// job's is returned, so the outcome does not depend on the number of threads.
    pub fn for_each<Job, Scratch: Default>(
        &self,
        jobs: impl ExactSizeIterator<Item = Job> + Send,
        work: impl Fn(&mut Scratch, Job) -> Result<()> + Sync,
    ) -> Result<()> {
        let helpers = if jobs.len() > 1 { self.thread_count() - 1 } else { 0 };
        let busy_helpers = helpers.min(jobs.len().saturating_sub(1));
        let queue = Mutex::new(Queue { jobs: jobs.enumerate(), failure: None });
        let lock = || queue.lock().expect("a job never runs under the lock");
        let next = || lock().next();
        let drain = |interrupted: &dyn Fn() -> bool| {
            let mut scratch = Scratch::default();
            while let Some((position, job)) = next() {
                let outcome = match position > 0 && interrupted() {
                    true => Err(Error::Interrupted),
                    false => work(&mut scratch, job),
                };
                if let Err(error) = outcome {
                    lock().fail(position, error);
                }
            }
        };
        if helpers == 0 {
            drain(self.interrupted);
        } else {
            pool(helpers)?.in_place_scope(|scope| {
                for _ in 0..busy_helpers {
                    scope.spawn(|_| drain(&|| false));
                }
                drain(self.interrupted);
            });
        }
        lock().failure.take().map_or(Ok(()), |(_, error)| Err(error))
    }

    fn thread_count(&self) -> usize {
        static CORES: OnceLock<usize> = OnceLock::new();
        let cores =
            *CORES.get_or_init(|| std::thread::available_parallelism().map_or(1, Into::into));
        let from_environment = || {
            let limit: usize = std::env::var("OMP_NUM_THREADS").ok()?.trim().parse().ok()?;
            Some(limit.min(cores))
        };
        self.threads.or_else(from_environment).unwrap_or(cores).max(1)
    }
}

struct Queue<Jobs> {
    jobs: Jobs,
    failure: Option<(usize, Error)>,
}

impl<Jobs: Iterator> Queue<Jobs> {
    fn next(&mut self) -> Option<Jobs::Item> {
        if self.failure.is_some() { None } else { self.jobs.next() }
    }

    fn fail(&mut self, position: usize, error: Error) {
        if self.failure.as_ref().is_none_or(|&(earliest, _)| position < earliest) {
            self.failure = Some((position, error));
        }
    }
}

/// A pool and the process that started its threads.
struct OwnedPool {
    process: u32,
    pool: Option<Rc<ThreadPool>>,
}

impl Drop for OwnedPool {
    fn drop(&mut self) {
        // A forked child has the pool but not its threads, so stopping them could wait for ever.
        if self.process != std::process::id() {
            std::mem::forget(self.pool.take());
        }
    }
}

/// The calling thread's pool. With none shared, no lock can be left held by a fork.
fn pool(threads: usize) -> Result<Rc<ThreadPool>> {
    thread_local!(static CACHE: RefCell<Option<OwnedPool>> = const { RefCell::new(None) });
    CACHE.with_borrow_mut(|cache| {
        let process = std::process::id();
        if let Some(OwnedPool { process: owner, pool: Some(pool) }) = cache
            && *owner == process
            && pool.current_num_threads() == threads
        {
            return Ok(pool.clone());
        }
        let pool = ThreadPoolBuilder::new().num_threads(threads).build().map_err(|error| {
            Error::Invalid(format!("Could not start threads ({error}). Lower n_threads."))
        })?;
        let pool = Rc::new(pool);
        *cache = Some(OwnedPool { process, pool: Some(pool.clone()) });
        Ok(pool)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_job_runs_once() {
        for threads in 1..5 {
            let mut runs = vec![0; 1000];
            let count = |_: &mut (), runs: &mut i32| {
                *runs += 1;
                Ok(())
            };
            Runner::new(Some(threads)).for_each(runs.iter_mut(), count).unwrap();
            assert_eq!(runs, vec![1; 1000]);
        }
    }

    #[test]
    fn the_earliest_error_wins() {
        let outcome = Runner::new(Some(4)).for_each(0..1000, |_: &mut (), row| match row {
            0..500 => Ok(()),
            _ => Err(Error::NothingObserved { row }),
        });
        assert_eq!(outcome, Err(Error::NothingObserved { row: 500 }));
    }

    #[test]
    fn an_interruption_stops_the_jobs() {
        let runner = Runner { threads: Some(1), interrupted: &|| true };
        let outcome = runner.for_each(0..usize::MAX, |_: &mut (), _| Ok(()));
        assert_eq!(outcome, Err(Error::Interrupted));
    }
}
