//! Stops another program that has run for too long, with all that it has started.

/// It is no error if the process has already ended.
pub fn kill_with_children(id: u32) {
    let config = kill_tree::Config { signal: "SIGKILL".to_string(), ..Default::default() };
    _ = kill_tree::blocking::kill_tree_with_config(id, &config);
}
