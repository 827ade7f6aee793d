use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;

use super::*;

fn schema() -> Value {
    json!({
        "type": "object",
        "additionalProperties": false,
        "properties": {
            "repo": {"type": "string"},
            "path": {"type": "string"},
            "limit": {"type": "number"},
            "If-Match": {"type": "string"},
            "body": {"type": "object"},
            "to": {"type": "array", "items": {"properties": {"address": {"type": "string"}}}},
        },
    })
}

fn compile(rules: &[(&str, &str)]) -> Result<ActionRules, RuleError> {
    let documents = rules.iter().map(|(then, when)| json!({"when": when, "then": then}));
    let documents: Vec<_> = serde_json::from_value(documents.collect()).unwrap();
    let (rules, schema) = (Rule::parse_all("rules", &documents)?, schema());
    let send = RuledAction { name: "send", effect: Effect::Write, schema: &schema };
    let list = RuledAction { name: "list", effect: Effect::Read, schema: &json!({}) };
    rules.iter().try_for_each(|rule| rule.check(&[send, list]))?;
    Ok(ActionRules::new(&rules, send))
}

/// Such as `deny rules[1]`, with a `!` if the rule failed.
fn judge(rules: &[(&str, &str)], args: &Value) -> String {
    let args = args.as_object().unwrap();
    let call = CallFacts {
        args,
        action: "send",
        effect: Effect::Write,
        user: "al",
        role: "member",
        app: "",
        end_user: "",
    };
    compile(rules).unwrap().judge(&call).map_or(
        "none".into(),
        |Verdict { rule, ruling, failure }| {
            format!("{} {}{}", ruling.as_str(), rule.name, failure.map_or("", |_| "!"))
        },
    )
}

/// `None` if the condition fails.
fn holds(when: &str, args: &Value) -> Option<bool> {
    let verdict = judge(&[("allow", when)], args);
    (!verdict.ends_with('!')).then(|| verdict != "none")
}

fn refusal(when: &str) -> String {
    compile(&[("deny", when)]).err().unwrap_or_else(|| panic!("{when} was taken")).to_string()
}

#[test]
fn a_deny_wins_and_otherwise_the_first_match() {
    let rules = [
        ("ask", "has(args.limit) && args.limit > 100"),
        ("allow", r#"args.repo.startsWith("s")"#),
        ("deny", r#"args.repo.lowerAscii() == "secret""#),
    ];
    assert_eq!(judge(&rules, &json!({"repo": "sECRET", "limit": 101})), "deny rules[2]");
    assert_eq!(judge(&rules, &json!({"repo": "sand", "limit": 100.5})), "ask rules[0]");
    assert_eq!(judge(&rules, &json!({"repo": "sand", "limit": 100})), "allow rules[1]");
    assert_eq!(judge(&rules, &json!({"repo": "other"})), "none");
}

#[test]
fn a_rule_that_fails_lets_nothing_through() {
    for (then, verdict) in [("deny", "deny"), ("ask", "ask"), ("allow", "ask")] {
        for args in [json!({}), json!({"limit": "many"})] {
            let rules = [(then, "args.limit > 100"), ("allow", "true")];
            assert_eq!(judge(&rules, &args), format!("{verdict} rules[0]!"));
        }
    }
    assert_eq!(holds("args.repo", &json!({"repo": "text"})), None);
}

#[test]
fn conditions_read_arguments_and_the_caller() {
    let args = json!({
        "repo": "a-12", "If-Match": "x", "to": [{"address": "a@x.test"}, {"address": "b@y.test"}],
        "body": {"id": 18_446_744_073_709_551_615_u64, "tags": ["p"], "none": null},
    });
    for when in [
        r#"user == "al" && role in ["member"] && effect != "read" && action == "send""#,
        r#"args.repo.matches("^a-[0-9]+$") && !matches(args.repo, "b")"#,
        r#""If-Match" in args && args["If-Match"] == "x" && !("limit" in args)"#,
        r#"args.to.exists(user, user.address.endsWith("@y.test")) && size(args.to) == 2"#,
        r#"args.to[0].address.split("@")[1] == "x.test" && args.to.all(it, has(it.address))"#,
        r#"args.body.id > 1 && "p" in args.body.tags && "tags" in args.body && size(args) == 4"#,
        "has(args.body.none) && !has(args.body.deep.er) && type(args.repo) == string",
    ] {
        assert_eq!(holds(when, &args), Some(true), "{when}");
    }
}

#[test]
fn another_spelling_of_a_key_fails_the_rule() {
    let when = "has(args.body.is_admin) && args.body.is_admin";
    for key in ["IS_ADMIN", "isAdmin", "is_admin[]", "is_admin.x", " is-admin", ""] {
        assert_eq!(holds(when, &json!({"body": {key: true}})), None, "{key}");
        let quoted = r#""is_admin" in args.body"#;
        assert_eq!(holds(quoted, &json!({"body": {key: true}})), None, "{key}");
    }
    assert_eq!(holds(when, &json!({"body": {"admin": true}})), Some(false));
    assert_eq!(holds(when, &json!({"body": r#"{"is_admin": true}"#})), None);
    let in_list = r#"args.to.all(it, it.address == "a")"#;
    assert_eq!(holds(in_list, &json!({"to": [{"address": "a", "Address": "b"}]})), None);
}

#[test]
fn within_answers_only_where_every_service_would_agree() {
    let within = |path| holds(r#"within(args.path, "/files/open/")"#, &json!({"path": path}));
    for path in ["/files/open", "files//open/./a b.txt", "/files/shut/../open/A", "/files/open/5%"]
    {
        assert_eq!(within(path), Some(true), "{path}");
    }
    for path in ["/files/opened", "/files/open/../shut", "/files", ""] {
        assert_eq!(within(path), Some(false), "{path}");
    }
    for path in [
        "/files/open/%2e%2e/shut",
        "/files/open/%252E%252E%2Fshut",
        r"/files/open/..\shut",
        "/files/open/..;/shut",
        "/FILES/open/a",
        "/files/open./a",
        "../files/open/a",
    ] {
        assert_eq!(within(path), None, "{path}");
    }
}

#[test]
fn a_slip_is_refused_with_what_was_meant() {
    for (when, hint) in [
        (r#"args.rpeo == "x""#, "rules[0].when: Unknown argument `rpeo`. Did you mean `repo`?"),
        (r#"args.to.exists(it, it.adress == "x")"#, "Did you mean `to.address`?"),
        (r#"action == "list" && has(args.repo)"#, "Unknown argument `repo`"),
        (r#"action in ["sned"]"#, "Did you mean `send`?"),
        (r#""writes" == effect"#, "Did you mean `write`?"),
        (r#"role != "manger""#, "Did you mean `manager`?"),
        (r#"arg.repo == "x""#, "Did you mean `args`?"),
        (r#"args.repo.startswith("x")"#, "Did you mean `startsWith`?"),
        (r#"args.path.within("x")"#, "Write `within` as `within(path, folder)`."),
        (r#"args.repo.replace("", args.repo) == """#, "Unknown function `replace`"),
        (r#"args.repo.matches("(")"#, "unclosed group"),
        ("args.repo.matches(args.path)", "in quotes"),
        ("args.to.filter(it, true).all(it, it.address == '')", "Read `address` straight from"),
        ("args.repo = 1", "At line 1, column 11"),
        ("1 + 1", "neither true nor false"),
        (" ", "Give a condition"),
    ] {
        assert!(refusal(when).contains(hint), "{when}: {}", refusal(when));
    }
}

#[test]
fn an_action_keeps_only_the_rules_that_can_match_it() {
    let rules = [("deny", r#"user == "x" && action == "list""#), ("ask", r#"effect == "write""#)];
    let kept = compile(&rules).unwrap();
    assert_eq!(Vec::from_iter(kept.iter().map(|rule| &*rule.name)), ["rules[1]"]);
}

#[test]
fn cost_is_bounded() {
    assert!(refusal(&"1".repeat(2001)).contains("at most 2000"));
    for deep in ["(".repeat(900) + "true" + &")".repeat(900), "1+".repeat(990) + "1 > 0"] {
        refusal(&deep);
    }
    refusal(&format!("args{}", ".a".repeat(990)));
    assert_eq!(holds(&("1+".repeat(20) + "args.limit == 21"), &json!({"limit": 1})), Some(true));
    let many = vec!["args.repo == 'x'"; 90].join("||");
    assert_eq!(holds(&many, &json!({"repo": "y"})), Some(false));
    let pairs = "args.to.all(a, args.to.all(b, a == b))";
    assert_eq!(holds(pairs, &json!({"to": vec![1; 10]})), Some(true));
    assert_eq!(holds(pairs, &json!({"to": vec![1; 101]})), None);
    assert_eq!(holds("size(args.to) > 0", &json!({"to": vec![1; 10_000]})), None);
    let large = json!({"repo": "r", "body": {"text": "x".repeat(2 << 20)}});
    assert_eq!(holds("args.body.text != ''", &large), None);
    assert_eq!(holds("args.repo == 'r' && has(args.body.text)", &large), Some(true));
}

#[test]
fn a_pattern_in_a_list_is_refused_with_a_rule_that_works() {
    let rule_for = |list, path, value| {
        let message = refuse_pattern(list, path, &json!(value)).unwrap_err();
        message.split('\'').nth(1).unwrap().to_owned()
    };
    let when = rule_for(Ruling::Deny, "path", "/files/*.txt");
    assert_eq!(holds(&when, &json!({"path": "/files/a.txt"})), Some(true));
    assert_eq!(holds(&when, &json!({"path": "/files/atxt"})), Some(false));
    let when = rule_for(Ruling::Allow, "If-Match", "^v[0-9]$");
    assert_eq!(holds(&when, &json!({"If-Match": "w1"})), Some(true));
    for literal in ["*", "*/*", "a.txt", "5$"] {
        assert_eq!(refuse_pattern(Ruling::Deny, "path", &json!(literal)), Ok(()));
    }
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_limit_reads_back(calls in 1..u32::MAX, unit in "[smhd]") {
        let text = format!("{calls}/{unit}");
        prop_assert_eq!(text.parse::<CallLimit>().unwrap().to_string(), text);
    }

    #[test]
    fn no_condition_panics(words in prop::collection::vec(prop::sample::select(vec![
        "args", ".repo", ".to", "[0]", "[", "]", "(", ")", "has(", ".all(x,", "x", ".matches(", "'é'",
        " in ", "==", "&&", "!", "?", ":", "{", "}", ",", "1", "user", "within(", ".", "-",
    ]), 1..9)) {
        let when = words.concat();
        if compile(&[("deny", &when)]).is_ok() {
            let verdict = judge(&[("deny", &when)], &json!({"repo": "r", "to": [{}]}));
            prop_assert!(verdict == "none" || verdict.starts_with("deny"));
        }
    }

    #[test]
    fn within_agrees_with_a_walk(steps in prop::collection::vec("a|b|\\.|\\.\\.", 0..8)) {
        let mut walked = Some(Vec::new());
        for step in &steps {
            walked = walked.and_then(|mut at| {
                match step.as_str() {
                    ".." => _ = at.pop()?,
                    "." => {}
                    name => at.push(name),
                }
                Some(at)
            });
        }
        let answer = holds("within(args.path, 'a')", &json!({"path": steps.join("/")}));
        prop_assert_eq!(answer, walked.map(|at| at.first() == Some(&"a")));
    }
}
