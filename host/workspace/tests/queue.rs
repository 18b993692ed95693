use glassbox_config::Home;
use glassbox_store::LazyStore;
use glassbox_workspace::{Load, Queue};

#[tokio::test]
async fn turns_come_in_order_and_a_place_that_is_left_is_free() {
    let folder = tempfile::tempdir().unwrap();
    let home = Home::new(folder.path());
    std::fs::write(home.config_path(), r#"{"agent": {"maxRunning": 1, "maxQueued": 2}}"#).unwrap();
    let queue = Queue::new(home, LazyStore::new(folder.path(), Default::default()), "runs");
    let [first, second, third] = [queue.join().await, queue.join().await, queue.join().await].map(Result::unwrap);
    assert!(first.is_called() && !second.is_called() && queue.join().await.is_err());
    drop(second);
    let fourth = queue.join().await.unwrap();
    drop(first);
    assert!(third.is_called() && !fourth.is_called());
    assert_eq!(queue.load(), Load { running: 1, queued: 1 });
}
