//! What a program finds when it tries to reach more than its entry gives it.

use connectory_testbed::Recorder;
use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};
use serde_json::json;
use tempfile::TempDir;

use super::{Hosted, TOKEN, host_command, program, run};

#[tokio::test]
async fn a_program_reaches_only_its_own_paths_and_home() {
    let (open, shown) = (TempDir::new().unwrap(), TempDir::new().unwrap());
    std::fs::write(shown.path().join("note"), "hello").unwrap();
    let (open, shown) = (open.path().display(), shown.path().display());
    let paths = json!([open.to_string(), format!("{shown}:ro")]);
    let host = Hosted::start(json!({"own": program(json!({ "paths": paths }))}), &[]).await;
    let agent = host.agent("own").await;

    assert_eq!(
        run(&agent, &format!("echo a >{open}/a; echo b >~/b; cat {open}/a ~/b {shown}/note")).await,
        "a b hello"
    );
    let (data, folder) = (host.server.data_dir().display(), host.folder.path().display());
    for script in [
        format!("cat {data}/master.key"),
        format!("ls {data}"),
        format!("ln -s {data} {open}/link; cat {open}/link/master.key"),
        format!("cat {folder}/mcp.json"),
        format!("ls {folder}/homes"),
        format!("touch {shown}/new"),
        format!("cat /proc/{}/environ", host.process.id()),
        "cat /proc/$PPID/environ".to_owned(),
    ] {
        let printed = run(&agent, &format!("({script}) 2>&1")).await;
        assert!(printed.ends_with("Permission denied"), "{script}: {printed}");
    }
    let environment = run(&agent, "env").await;
    assert!(environment.contains("PATH=") && environment.contains("/homes/"), "{environment}");
    assert!(!environment.contains("ambient") && !environment.contains(TOKEN), "{environment}");
}

#[tokio::test]
async fn an_entrys_own_secrets_are_masked_in_replies_and_its_other_variables_are_not() {
    let env = json!({
        "API_TOKEN": "/aSharedToken",
        "KEY_FOLDER": "/usr/share",
        "AUTH_TYPE": "bearer",
        "GIT_AUTHOR_NAME": "release-bot",
        "MAX_TOKENS": 100_000,
    });
    // The other fields are some client's own.
    let entry = program(json!({"env": env, "watchPaths": [], "networkTimeout": 5}));
    let host = Hosted::start(json!({ "own": entry }), &[]).await;
    let script = "echo $API_TOKEN $KEY_FOLDER $AUTH_TYPE $GIT_AUTHOR_NAME $MAX_TOKENS";
    assert_eq!(
        run(&host.agent("own").await, script).await,
        "REDACTED /usr/share bearer release-bot 100000"
    );
}

#[tokio::test]
async fn a_program_reads_its_own_installation_and_nothing_else_beside_it() {
    let prefix = TempDir::new().unwrap();
    for (file, text) in [("bin/tool", ""), ("lib/part", "installed"), ("credentials.toml", "key")] {
        let file = prefix.path().join(file);
        std::fs::create_dir_all(file.parent().unwrap()).unwrap();
        std::fs::write(file, text).unwrap();
    }
    let mut entry = program(json!({}));
    entry["args"].as_array_mut().unwrap().push(json!(prefix.path().join("bin/tool")));
    let host = Hosted::start(json!({ "own": entry }), &[]).await;
    let (agent, prefix) = (host.agent("own").await, prefix.path().display());

    assert_eq!(run(&agent, &format!("cat {prefix}/lib/part")).await, "installed");
    let printed = run(&agent, &format!("cat {prefix}/credentials.toml 2>&1")).await;
    assert!(printed.ends_with("Permission denied"), "{printed}");
}

#[tokio::test]
async fn each_persons_key_reaches_only_their_own_process() {
    let entry = program(json!({"env": {"KEY": "${header:X-Api-Key}"}}));
    let host = Hosted::start(json!({ "own": entry }), &[]).await;
    let url = host.connect("own", "--trust-hints").await.unwrap();
    let mut agents = Vec::new();
    for (name, key) in [("alice", "the-key-of-alice"), ("bob", "the-key-of-bob")] {
        let person = host.server.add_user(name).await;
        let link = host.server.cli(["connection", "consent", "own", "--user", name]).await.unwrap();
        let browser = person.browser().await;
        let form = browser.open(link["url"].as_str().unwrap()).await.form().set("api_key", key);
        browser.submit(form).await.success();
        agents.push(person.agent(&url));
    }
    let [alice, bob] = &agents[..] else { unreachable!() };

    assert_eq!(run(alice, "echo ${#KEY} $KEY").await, "16 REDACTED");
    assert_eq!(run(bob, "echo ${#KEY}").await, "14");
    let hers = run(alice, "echo diary >~/diary; echo $$ $HOME").await;
    let (pid, home) = hers.split_once(' ').unwrap();
    for path in
        [format!("/proc/{pid}/environ"), format!("/proc/{pid}/mem"), format!("{home}/diary")]
    {
        let printed = run(bob, &format!("cat {path} 2>&1")).await;
        assert!(printed.ends_with("Permission denied"), "{path}: {printed}");
    }
}

#[tokio::test]
#[ignore = "needs curl"]
async fn only_an_entry_with_a_network_has_one_and_none_has_unix_sockets() {
    let (service, folder) = (Recorder::start().await, TempDir::new().unwrap());
    let socket = folder.path().join("socket");
    let _listening = std::os::unix::net::UnixListener::bind(&socket).unwrap();
    let online = program(json!({"network": true, "paths": [folder.path()]}));
    let host = Hosted::start(json!({"offline": program(json!({})), "online": online}), &[]).await;
    let (offline, online) = (host.agent("offline").await, host.agent("online").await);
    let fetch = |flags: &str| format!("curl -so /dev/null {flags} {}/ping; echo $?", service.url());

    assert_eq!(run(&offline, &fetch("")).await, "7");
    assert_eq!(run(&online, &fetch(&format!("--unix-socket {}", socket.display()))).await, "7");
    assert!(service.requests("/ping").is_empty());
    assert_eq!(run(&online, &fetch("")).await, "0");
}

#[tokio::test]
async fn a_file_that_would_undo_the_confinement_is_refused() {
    let (folder, above) = (TempDir::new().unwrap(), TempDir::new().unwrap());
    let data = above.path().join("data");
    std::fs::create_dir(&data).unwrap();
    for (fields, phrase) in [
        (json!({"paths": [above.path()]}), "would let the program reach"),
        (json!({"paths": ["."]}), "would let the program reach"),
        (json!({"paths": ["/proc:ro"]}), "would let the program reach"),
        (json!({"env": {"A": "${header:Authorization}"}}), "no program is given"),
        (json!({"env": {"A": "${input:token}"}}), "${header:X-Api-Key}"),
        (json!({"netwrok": true}), "Did you mean `network`?"),
    ] {
        let file =
            format!("\u{feff}// From VS Code\r\n{}", json!({"servers": {"own": program(fields)}}));
        let refusal = host_command(folder.path(), &file, &data).run().await.stderr;
        assert!(refusal.contains("servers.own: ") && refusal.contains(phrase), "{refusal}");
    }
}

#[test]
fn the_host_does_not_start_on_a_kernel_without_landlock() {
    let (folder, data) = (TempDir::new().unwrap(), TempDir::new().unwrap());
    let file = json!({"mcpServers": {"own": program(json!({}))}}).to_string();
    let host = host_command(folder.path(), &file, data.path());
    let (calls, absent) = ([(libc::SYS_landlock_create_ruleset, Vec::new())], libc::ENOSYS);
    let (absent, architecture) =
        (SeccompAction::Errno(absent.cast_unsigned()), std::env::consts::ARCH.try_into().unwrap());
    let filter = SeccompFilter::new(calls.into(), SeccompAction::Allow, absent, architecture);
    let filter = BpfProgram::try_from(filter.unwrap()).unwrap();

    // The filter stays with its thread, and with what that starts.
    let starting = std::thread::spawn(move || {
        seccompiler::apply_filter(&filter).unwrap();
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        runtime.block_on(host.run())
    });

    let output = starting.join().unwrap();
    assert!(!output.status.success());
    assert!(output.stderr.contains("cannot be confined here"), "{}", output.stderr);
}
