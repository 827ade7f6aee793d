//! Three replicas behind nginx, under mixed load against `oidc-provider`, while things go wrong.
//!
//! CI runs a short one. `scripts/soak` sets the variables that make it long, and adds a silent
//! failover, a frozen replica and `kill -9`.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;
use std::time::{Duration, Instant};

use connectory_testbed::{
    Agent, Client, Connectory, Person, Port, Postgres, Process, ToolResult, eventually, installed,
};
use futures_util::future::join_all;
use serde_json::{Value, json};

use super::nginx::Nginx;
use super::outage::relay::Relay;
use super::service::{CLIENT_SECRET, connect};
use super::{API, agent_at, launch, note, whoami};

const USERS: usize = 8;
/// As the provider sets it.
const TOKEN_LIFETIME: Duration = Duration::from_secs(3);
const WRITES_RESUME_WITHIN: Duration = Duration::from_secs(30);
const BETWEEN_CALLS: Duration = Duration::from_millis(100);

fn setting(name: &str, usual: u64) -> u64 {
    std::env::var(format!("CONNECTORY_TEST_SOAK_{name}")).map_or(usual, |it| it.parse().unwrap())
}

struct Load {
    public_url: String,
    admin: Client,
    is_over: Cell<bool>,
    outcomes: RefCell<BTreeMap<String, u64>>,
    /// The writes that an agent was told had succeeded.
    confirmed: RefCell<BTreeSet<String>>,
}

impl Load {
    fn agent(&self, person: &Person) -> Agent {
        person.agent(&format!("{}{API}", self.public_url))
    }

    async fn run(&self, person: &Person, worker: usize) {
        let (agent, user) = (self.agent(person), &person.name);
        for n in (0..).take_while(|_| !self.is_over.get()) {
            let id = format!("{user}/{worker}/{n}");
            match n % 8 {
                1 | 4 => drop(self.call(&agent, user, "write", Some(&id)).await),
                7 => self.write_with_approval(&agent, &self.admin, user, &id).await,
                _ => drop(self.call(&agent, user, "me", None).await),
            }
            tokio::time::sleep(BETWEEN_CALLS).await;
        }
    }

    /// The approved call is made three times at once, so at every replica.
    async fn write_with_approval(&self, agent: &Agent, admin: &Client, user: &str, id: &str) {
        let asked = self.call(agent, user, "ask", Some(id)).await;
        let Some(asked) = asked.filter(|it| it.error()["code"] == "approval_required") else {
            return;
        };
        let approval = asked.url().rsplit('/').next().unwrap();
        admin.post(&format!("/api/v1/approvals/{approval}/approve")).await;
        join_all((0..3).map(|_| self.call(agent, user, "ask", Some(id)))).await;
    }

    async fn call(
        &self,
        agent: &Agent,
        user: &str,
        tool: &str,
        id: Option<&str>,
    ) -> Option<ToolResult> {
        let params = json!({"name": tool, "arguments": id.map_or(json!({}), note)});
        let reply = agent.request("tools/call", params).await;
        let result = reply.status.is_success();
        let result = result.then(|| ToolResult { raw: reply.json()["result"].take() });
        let outcome = match &result {
            None => format!("HTTP {}", reply.status.as_u16()),
            Some(result) if result.is_error() => result.error_code().to_owned(),
            Some(result) => {
                assert_eq!(result.json()["user"], user, "a call was made as the wrong user");
                self.confirmed.borrow_mut().extend(id.map(str::to_owned));
                "ok".to_owned()
            }
        };
        *self.outcomes.borrow_mut().entry(outcome).or_default() += 1;
        result
    }

    /// Each step lands on whichever replica is next.
    async fn consent(&self, person: &Person) {
        let link = self.agent(person).call("me", json!({})).await;
        let browser = person.browser().await;
        let sign_in = browser.confirm(link.url()).await.success();
        browser.open(&format!("{}?user={}", sign_in.url, person.name)).await.success();
    }

    /// Gives the number of writes that arrived.
    fn assert_each_write_arrived_once(&self, report: &Value) -> usize {
        let mut arrived = BTreeSet::new();
        for write in report["writes"].as_array().unwrap() {
            let id = write["id"].as_str().unwrap();
            assert_eq!(write["user"], id.split('/').next().unwrap(), "made as the wrong user");
            assert!(arrived.insert(id.to_owned()), "{id} was doubled");
        }
        assert!(self.confirmed.borrow().is_subset(&arrived), "a confirmed write never arrived");
        assert!(!arrived.is_empty());
        arrived.len()
    }
}

struct Deployment {
    replicas: Vec<Connectory>,
    postgres: Postgres,
    relay: Relay,
    provider: Client,
}

impl Deployment {
    async fn report(&self) -> Value {
        self.provider.get("/report").await.json()
    }

    async fn until_refreshes(&self, count: u64) {
        while self.report().await["refreshes"].as_u64() < Some(count) {
            self.next_refresh().await;
        }
    }

    /// Returns while the provider's reply is on its way.
    async fn next_refresh(&self) {
        self.provider.get("/next-refresh").await.success();
    }

    /// Returns when each replica from `first` on has made a write, and an approved one.
    async fn until_writes_resume(&self, upset: &str, first: usize, load: &Load, person: &Person) {
        let (began, user) = (Instant::now(), &person.name);
        for replica in &self.replicas[first..] {
            let (agent, admin) = (agent_at(replica, person), replica.rest());
            eventually(async || {
                let id = format!("{user}/{upset}/{:?}", began.elapsed());
                let approved = format!("{id}/approved");
                load.call(&agent, user, "write", Some(&id)).await;
                load.write_with_approval(&agent, &admin, user, &approved).await;
                [id, approved].iter().all(|id| load.confirmed.borrow().contains(id))
            })
            .await;
        }
        println!("writes resumed {:.1?} after the {upset}", began.elapsed());
        assert!(began.elapsed() < WRITES_RESUME_WITHIN);
    }

    /// Gives the users who had a refresh in flight at the frozen replica, or at another.
    async fn fall_silent(&mut self, load: &Load, person: &Person) -> BTreeSet<String> {
        self.next_refresh().await;
        self.relay.fail_over();
        self.until_writes_resume("failover", 0, load, person).await;

        let holding_locks = "SELECT count(*) FROM pg_stat_activity JOIN pg_locks USING (pid)
            WHERE relation = 'audit_head'::regclass AND mode = 'RowExclusiveLock'
            AND state = 'idle in transaction' AND state_change < now() - interval '200 ms'";
        loop {
            self.replicas[0].process().freeze();
            tokio::time::sleep(Duration::from_millis(250)).await;
            if self.sql(holding_locks).await != "0" {
                break;
            }
            self.replicas[0].process().thaw();
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        let at_risk = self.refreshing().await;
        self.until_writes_resume("freeze", 1, load, person).await;
        self.replicas[0].process().thaw();
        at_risk
    }

    async fn sql(&self, query: &str) -> String {
        self.replicas[0].database().unwrap().sql(query).await
    }

    async fn refreshing(&self) -> BTreeSet<String> {
        let leased = self.sql("SELECT user_name FROM grants WHERE leased_until <> 0").await;
        leased.lines().map(str::to_owned).collect()
    }

    /// Each upset is timed for the worst moment: the middle of a refresh.
    /// Gives the users who had a refresh in flight at a kill.
    async fn suffer(&mut self, expiries: u64, kills: u64) -> BTreeSet<String> {
        self.until_refreshes(expiries / 5).await;
        for replica in 0..self.replicas.len() {
            self.next_refresh().await;
            self.replicas[replica].restart().await;
        }
        self.until_refreshes(expiries * 2 / 5).await;
        self.replicas[1].cli(["vault", "rotate"]).await.unwrap();
        self.until_refreshes(expiries * 3 / 5).await;
        self.next_refresh().await;
        self.postgres.restart().await;
        for replica in &self.replicas {
            eventually(async || replica.anonymous().get("/readyz").await.status == 200).await;
        }
        let mut at_risk = BTreeSet::new();
        for kill in 0..kills as usize {
            self.next_refresh().await;
            self.replicas[kill % 3].kill().await;
            at_risk.extend(self.refreshing().await);
            self.replicas[kill % 3].restart().await;
        }
        self.until_refreshes(expiries).await;
        at_risk
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL, nginx and Node.js"]
async fn three_replicas_lose_no_grant_and_double_no_write() {
    let (expiries, kills) = (setting("EXPIRIES", 20), setting("KILLS", 0));
    let (front, provider, postgres) = (Port::reserve(), Port::reserve(), Postgres::start().await);
    let mut node = Command::new(installed("CONNECTORY_TEST_NODE"));
    node.args(["tests/soak-provider.mjs", &provider.number().to_string()]);
    let mut node = Process::spawn(node.arg(front.url() + "/oauth/callback").arg(CLIENT_SECRET));
    node.line_after("listening").await.unwrap();
    let (relay, database) = Relay::to_new_database(&postgres).await;
    let first = launch().database(database);
    let mut replicas = vec![first.args(["--public-url", &front.url()]).start().await];
    replicas.extend(join_all([(); 2].map(|()| replicas[0].replica().start())).await);
    let _nginx =
        Nginx::start(&front, &Vec::from_iter(replicas.iter().map(|it| it.url())), None).await;
    connect(&replicas[0], &provider.url()).await;
    let load = Load {
        public_url: front.url(),
        admin: Client::new(&front.url()).with_bearer(replicas[0].key()),
        is_over: false.into(),
        outcomes: RefCell::default(),
        confirmed: RefCell::default(),
    };
    let names = Vec::from_iter((0..USERS).map(|n| format!("user{n}")));
    let people = join_all(names.iter().map(|name| replicas[0].add_user(name))).await;
    join_all(people.iter().map(|person| load.consent(person))).await;
    let mut deployment =
        Deployment { replicas, postgres, relay, provider: Client::new(&provider.url()) };

    let workers = people.iter().chain(&people).enumerate().map(|(n, person)| load.run(person, n));
    let (_, at_risk) = tokio::join!(join_all(workers), async {
        let mut at_risk = BTreeSet::new();
        if setting("SILENCES", 0) > 0 {
            // A user of their own, whose grant no frozen refresh can hold.
            let prober = deployment.replicas[0].add_user("prober").await;
            load.consent(&prober).await;
            at_risk = deployment.fall_silent(&load, &prober).await;
        }
        at_risk.extend(deployment.suffer(expiries, kills).await);
        load.is_over.set(true);
        at_risk
    });

    // Every grant must still be renewable, or else have ended as `consent_required`.
    let mut lost = BTreeSet::new();
    tokio::time::sleep(TOKEN_LIFETIME).await;
    for person in &people {
        let agent = load.agent(person);
        let result = agent.call("me", json!({})).await;
        if result.is_error() {
            assert_eq!(result.error_code(), "consent_required");
            lost.insert(person.name.clone());
            load.consent(person).await;
        }
        assert_eq!(whoami(&agent).await, person.name);
    }
    let report = deployment.report().await;
    let writes = load.assert_each_write_arrived_once(&report);
    println!(
        "{} refreshes, {writes} writes, {kills} kills, {} grants lost; calls: {:?}",
        report["refreshes"],
        lost.len(),
        load.outcomes.borrow(),
    );
    assert!(lost.is_subset(&at_risk), "{lost:?} lost their grants, and only {at_risk:?} might");
}
