//! The logic of approvals, rules and standing approvals, with the toy connector.

use std::time::Duration;

use connectory_namespace::{
    ApprovalFilter, ApprovalState, DEFAULT_PROJECT, Decision, PresentRole, Result, Role,
    ServerName, StandingTerms,
};
use connectory_toolkit::{ErrorCode, ToolError};
use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::grants::consent;
use crate::harness::{Harness, User};

const HOUR: Duration = Duration::from_secs(3600);

/// A toy connection that `alice` calls, and whose calls `ann` decides.
struct Desk {
    namespace: Harness,
    notes: ServerName,
    alice: User,
    ann: User,
}

impl Desk {
    async fn open(changes: Value) -> Self {
        let namespace = Harness::open().await;
        let notes = namespace.connect("notes", document(&changes)).await;
        let alice = namespace.user("alice", Role::Member).await;
        let ann = namespace.user("ann", Role::Approver).await;
        Self { namespace, notes, alice, ann }
    }

    async fn add_as(&self, user: &User, shelf: &str, text: &str) -> Result<Value, ToolError> {
        self.namespace
            .call(user, &self.notes, "add_note", json!({"shelf": shelf, "text": text}))
            .await
    }

    /// `ok`, or the error's code.
    async fn add(&self, shelf: &str, text: &str) -> &'static str {
        self.add_as(&self.alice, shelf, text).await.map_or_else(|it| it.code.as_str(), |_| "ok")
    }

    async fn ask(&self, shelf: &str, text: &str) -> String {
        let refusal = self.add_as(&self.alice, shelf, text).await.unwrap_err();
        assert_eq!(refusal.code, ErrorCode::ApprovalRequired);
        refusal.approval_id.unwrap().into()
    }

    async fn decide(&self, id: &str, decision: Decision) {
        self.namespace.decide(&self.ann.person, id, decision, None).await.unwrap();
    }

    async fn stand(&self, id: &str, calls: u32, vary: &str) -> Result<()> {
        let terms = StandingTerms { duration: HOUR, calls, vary: [vary.to_owned()].into() };
        self.namespace.approve_standing(&self.ann.person, id, &terms, None).await.map(drop)
    }

    async fn state(&self, id: &str) -> ApprovalState {
        self.namespace.approval(&self.ann.person, id).await.unwrap().state
    }

    async fn sent_of(&self, calls: usize) -> usize {
        let texts = Vec::from_iter((0..calls).map(|number| format!("parallel {number}")));
        let outcomes = join_all(texts.iter().map(|text| self.add("a", text))).await;
        outcomes.into_iter().filter(|outcome| *outcome == "ok").count()
    }
}

fn document(changes: &Value) -> Value {
    let mut document = json!({"connector": "toy", "auth": {"kind": "none"}, "actions": ["*"]});
    document.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    document
}

#[tokio::test]
async fn a_batch_decides_those_named_and_says_which_it_could_not() {
    let desk = Desk::open(json!({})).await;
    let [one, two, denied] =
        [desk.ask("a", "1").await, desk.ask("a", "2").await, desk.ask("a", "3").await];
    let later = desk.ask("a", "4").await;
    desk.decide(&denied, Decision::Deny).await;
    let ids = [one.clone(), denied.clone(), two, one, "none".into()];
    let approve = async |user: &User| {
        desk.namespace.decide_all(&user.person, &ids, Decision::Approve, None).await.unwrap()
    };
    assert!(approve(&desk.alice).await.decided.is_empty());

    let outcome = approve(&desk.ann).await;

    assert_eq!(Vec::from_iter(outcome.refused.iter().map(|it| &*it.id)), [&*denied, "none"]);
    assert_eq!(outcome.decided.len(), 2);
    assert_eq!([desk.add("a", "1").await, desk.add("a", "2").await], ["ok"; 2]);
    assert_eq!(desk.state(&later).await, ApprovalState::Pending);
}

#[tokio::test]
async fn a_list_goes_on_from_its_last_approval() {
    let desk = Desk::open(json!({})).await;
    let ids = [desk.ask("a", "1").await, desk.ask("a", "2").await];
    for history in [false, true] {
        let filter = ApprovalFilter { history, before: Some(ids[1].clone()), project: None };
        let page = desk.namespace.approvals(&desk.ann.person, &filter).await.unwrap();
        assert_eq!(Vec::from_iter(page.iter().map(|it| &it.id)), [&ids[0]]);
    }
}

#[tokio::test]
async fn a_standing_approval_covers_so_many_like_calls_and_no_others() {
    let desk = Desk::open(json!({})).await;
    let bob = desk.namespace.user("bob", Role::Member).await;
    let [first, waiting] = [desk.ask("a", "first").await, desk.ask("a", "waiting").await];
    let [elsewhere, denied] = [desk.ask("b", "waiting").await, desk.ask("a", "denied").await];
    desk.decide(&denied, Decision::Deny).await;

    desk.stand(&first, 21, "text").await.unwrap();

    assert_eq!(desk.state(&waiting).await, ApprovalState::Approved);
    assert_eq!(desk.state(&elsewhere).await, ApprovalState::Pending);
    assert_eq!(desk.add("a", "denied").await, "approval_denied");
    assert_eq!(desk.add("c", "new").await, "approval_required");
    assert!(desk.add_as(&bob, "a", "new").await.is_err());
    assert_eq!(desk.sent_of(60).await, 20);
    assert_eq!([desk.add("a", "first").await, desk.add("a", "waiting").await], ["ok"; 2]);
    assert_eq!(desk.add("a", "waiting").await, "approval_required");
}

#[tokio::test]
async fn a_standing_approval_never_covers_a_call_that_a_person_has_denied() {
    let desk = Desk::open(json!({})).await;
    for text in ["repeated before", "repeated after"] {
        desk.decide(&desk.ask("a", text).await, Decision::Deny).await;
    }
    desk.namespace.sql("UPDATE approvals SET expires_at = 0").await;
    let waiting = desk.ask("a", "repeated before").await;

    desk.stand(&desk.ask("a", "first").await, 10, "text").await.unwrap();

    assert_eq!(desk.state(&waiting).await, ApprovalState::Pending);
    assert_eq!(desk.add("a", "repeated after").await, "approval_required");
    assert_eq!(desk.add("a", "new").await, "ok");
}

#[tokio::test]
async fn a_standing_approval_ends_with_whatever_it_rested_on() {
    for ending in ["user", "denial", "role", "configuration"] {
        let desk = Desk::open(json!({})).await;
        let Desk { namespace, alice, .. } = &desk;
        let (first, waiting) = (desk.ask("a", "first").await, desk.ask("a", "waiting").await);
        desk.stand(&first, 10, "text").await.unwrap();
        assert_eq!(desk.add("a", "covered").await, "ok");
        assert_eq!(namespace.standing_approvals(&alice.person, None).await.unwrap()[0].used, 2);

        match ending {
            "user" => namespace.end_standing_approval(&alice.person, &first).await.unwrap(),
            "denial" => desk.decide(&first, Decision::Deny).await,
            "role" => {
                namespace
                    .set_member(
                        &namespace.admin,
                        (DEFAULT_PROJECT, "ann"),
                        Role::Member,
                        PresentRole::Any,
                    )
                    .await
                    .unwrap();
            }
            _ => drop(namespace.connect("notes", document(&json!({"description": "New"}))).await),
        }

        assert_eq!(desk.add("a", "later").await, "approval_required", "{ending}");
        if matches!(ending, "user" | "denial") {
            assert_eq!(desk.ask("a", "waiting").await, waiting);
        }
    }
}

#[tokio::test]
async fn a_standing_approval_takes_an_approver_and_terms_within_the_limits() {
    let desk = Desk::open(json!({})).await;
    let (id, bob) = (desk.ask("a", "1").await, desk.namespace.user("bob", Role::Member).await);
    let refusal = async |user: &User, duration| {
        let terms = StandingTerms { duration, calls: 1, vary: <_>::default() };
        desk.namespace
            .approve_standing(&user.person, &id, &terms, None)
            .await
            .unwrap_err()
            .to_string()
    };
    assert!(refusal(&desk.alice, HOUR).await.contains("takes the role approver"));
    assert!(refusal(&desk.ann, 25 * HOUR).await.contains("at most a day"));
    assert!(desk.stand(&id, 0, "text").await.unwrap_err().to_string().starts_with("calls:"));
    assert!(desk.stand(&id, 1, "txet").await.unwrap_err().to_string().contains("mean `text`"));

    desk.stand(&id, 1, "text").await.unwrap();

    assert!(desk.namespace.standing_approvals(&bob.person, None).await.unwrap().is_empty());
    assert!(desk.namespace.end_standing_approval(&bob.person, &id).await.is_err());
}

#[tokio::test]
async fn a_standing_approval_never_covers_what_a_rule_asks_about_or_denies() {
    let rule = |text, then| json!({"when": format!("has(args.text) && args.text == '{text}'"), "then": then});
    let desk = Desk::open(json!({"rules": [rule("odd", "ask"), rule("bad", "deny")]})).await;
    let odd = desk.ask("a", "odd").await;
    assert!(desk.stand(&odd, 5, "text").await.unwrap_err().to_string().contains("a rule asks"));

    desk.stand(&desk.ask("a", "plain").await, 5, "text").await.unwrap();

    assert_eq!(desk.ask("a", "odd").await, odd);
    assert_eq!([desk.add("a", "bad").await, desk.add("a", "fine").await], ["forbidden", "ok"]);
}

#[tokio::test]
async fn a_limit_is_each_users_own_and_outlasts_an_edit() {
    let limited = json!({"when": "effect == 'write'", "then": "allow", "limit": "20/h"});
    let desk = Desk::open(json!({"rules": [limited]})).await;

    assert_eq!(desk.sent_of(60).await, 20);

    desk.add_as(&desk.ann, "a", "hers").await.unwrap();
    let first = json!({"when": "user == 'nobody'", "then": "deny"});
    desk.namespace.connect("notes", document(&json!({"rules": [first, limited]}))).await;
    let id = desk.ask("a", "one more").await;
    let shown = desk.namespace.approval(&desk.ann.person, &id).await.unwrap();
    assert_eq!(shown.call.consequences, ["The rule `rules[1]` has reached its limit of 20/h."]);
    desk.decide(&id, Decision::Approve).await;
    assert_eq!(desk.add("a", "one more").await, "ok");
}

#[tokio::test]
async fn an_entrys_rules_come_first_and_all_see_the_pins() {
    let actions =
        json!([{"name": "add_note", "rules": [{"when": "args.text == 'own'", "then": "ask"}]}]);
    let rules = json!([{"when": "args.shelf == 'pinned' && role == 'member'", "then": "allow"}]);
    let desk =
        Desk::open(json!({"pin": {"shelf": "pinned"}, "actions": actions, "rules": rules})).await;
    let is_sent = async |user, text: &str| {
        desk.namespace.call(user, &desk.notes, "add_note", json!({"text": text})).await.is_ok()
    };
    assert!(is_sent(&desk.alice, "other").await);
    assert!(!is_sent(&desk.alice, "own").await && !is_sent(&desk.ann, "other").await);
}

#[tokio::test]
async fn allow_never_overrides_a_second_person() {
    let rules = json!([{"when": "true", "then": "allow"}]);
    let desk = Desk::open(json!({"second_person": true, "rules": rules})).await;
    assert_eq!(desk.add("a", "1").await, "approval_required");
    desk.namespace.call(&desk.alice, &desk.notes, "list_notes", json!({})).await.unwrap();
}

#[tokio::test]
async fn an_approval_expires_with_its_grant() {
    let secrets = json!({"api_key": "0123456789"});
    let desk = Desk::open(json!({"auth": {"kind": "api_key"}, "secrets": secrets})).await;
    let (given, waiting) = (desk.ask("a", "1").await, desk.ask("a", "2").await);
    desk.stand(&given, 1, "shelf").await.unwrap();
    let Harness { admin, .. } = &desk.namespace;

    desk.namespace.revoke_grant(admin, (DEFAULT_PROJECT, "notes"), None).await.unwrap();

    assert_eq!([desk.state(&given).await, desk.state(&waiting).await], [ApprovalState::Expired; 2]);
    assert!(desk.namespace.standing_approvals(admin, None).await.unwrap().is_empty());
}

#[tokio::test]
async fn a_users_grant_takes_only_their_own_approvals_with_it() {
    let desk = Desk::open(json!({"auth": {"kind": "api_key", "per_user": true}})).await;
    let Desk { namespace, notes, alice, ann } = &desk;
    for user in [alice, ann] {
        consent(namespace, user, notes, "0123456789").await;
    }
    let (given, waiting) = (desk.ask("a", "1").await, desk.ask("a", "2").await);
    desk.stand(&given, 1, "shelf").await.unwrap();
    let anns = desk.add_as(ann, "a", "1").await.unwrap_err().approval_id.unwrap();

    namespace.revoke_grant(&alice.person, (DEFAULT_PROJECT, "notes"), None).await.unwrap();

    assert_eq!([desk.state(&given).await, desk.state(&waiting).await], [ApprovalState::Expired; 2]);
    assert!(namespace.standing_approvals(&ann.person, None).await.unwrap().is_empty());
    assert_eq!(desk.state(&anns).await, ApprovalState::Pending);
}

#[tokio::test]
async fn a_wait_ends_with_the_decision_or_else_with_its_time() {
    let desk = Desk::open(json!({})).await;
    let id = desk.ask("a", "1").await;
    let wait = |time| desk.namespace.approval_when_decided(&desk.alice.person, &id, time);
    assert_eq!(wait(Duration::from_millis(1)).await.unwrap().state, ApprovalState::Pending);
    assert!(wait(HOUR).await.is_err());

    let (waited, ()) =
        tokio::join!(wait(Duration::from_secs(60)), desk.decide(&id, Decision::Deny));

    assert_eq!(waited.unwrap().state, ApprovalState::Denied);
}

#[tokio::test]
async fn a_removed_users_calls_stay_with_approvers_and_do_not_pass_to_a_namesake() {
    let Desk { namespace, notes, alice, ann } = Desk::open(json!({})).await;
    let note = || json!({"shelf": "a", "text": "private"});
    let asked = namespace.call(&alice, &notes, "add_note", note()).await.unwrap_err();
    let id = asked.approval_id.unwrap();
    namespace.decide(&ann.person, &id, Decision::Deny, None).await.unwrap();

    namespace
        .sql(
            "WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 1200)
             INSERT INTO approvals (id, project, connection_id, user_name, fingerprint, terms, state,
                                    created_at, expires_at, call)
             SELECT n, project, connection_id, user_name, n, terms, state, created_at, expires_at, call
             FROM numbers, approvals",
        )
        .await;

    namespace.remove_user(&namespace.admin, "alice").await.unwrap();
    let namesake = namespace.user("alice", Role::Member).await;

    let history = ApprovalFilter { history: true, ..ApprovalFilter::default() };
    assert!(namespace.approvals(&namesake.person, &history).await.unwrap().is_empty());
    assert!(namespace.approval(&namesake.person, &id).await.is_err());
    assert_eq!(namespace.approval(&ann.person, &id).await.unwrap().user, "(removed) alice");
    let again = namespace.call(&namesake, &notes, "add_note", note()).await.unwrap_err();
    assert_eq!(again.code, ErrorCode::ApprovalRequired);
}

#[tokio::test]
async fn calls_that_a_removal_left_under_a_name_do_not_pass_to_its_next_holder() {
    let desk = Desk::open(json!({})).await;
    let id = desk.ask("a", "private").await;
    desk.namespace.sql("UPDATE approvals SET user_name = 'bob'").await;

    let bob = desk.namespace.user("bob", Role::Member).await;

    assert!(desk.namespace.approval(&bob.person, &id).await.is_err());
}
