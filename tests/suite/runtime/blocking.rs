use mcp_bindgen_runtime::{Blocking, ServerConfig};
use mcp_bindgen_tests::mock::Mock;
use mcp_bindgen_tests::process::{binary, is_running};
use mcp_servers::tracker::{Client, CreateIssue, ListIssues};

#[test]
fn threads_share_one_blocking_client() {
    let config = ServerConfig::command(binary("demo-server").to_string_lossy());
    let tracker = Blocking::new(Client::new().with_config(config)).unwrap();
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| tracker.call(CreateIssue::new("x")).unwrap());
        }
    });
    assert_eq!(tracker.call(ListIssues::new()).unwrap().total, 8);
}

#[tokio::test]
async fn it_works_inside_a_runtime_and_leaves_no_process() {
    let mock = Mock::default();
    let client = mock.client();
    let blocking = Blocking::new(client.clone()).unwrap();
    blocking.wait(super::assert_works(blocking.client()));
    drop(blocking);
    super::assert_works(&client).await;
    assert_eq!(mock.pids().len(), 1, "another clone keeps the server");
    drop(Blocking::new(client).unwrap());
    assert!(!is_running(mock.pids()[0]));
}
